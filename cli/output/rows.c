#include "cli/output/rows.h"

#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"
#include "schema/rows/write.h"

static void print_query_table(struct query *query, const char *const *names)
{
    GUARD(table_free) struct terminal_table *table = table_new(names);
    while (query_next(query)) {
        GUARD(arena_release) struct arena arena = {0};
        for (int column = 0; names[column]; column++)
            table_text(table, row_cell_text(query, column, &arena));
    }
    table_print(table);
}

/* Leaves the line, which ends with a newline, empty. */
static void print_line(struct buffer *line, bool on_terminal)
{
    if (on_terminal && line->size)
        print_safe(stdout, "%.*s\n", (int)line->size - 1, line->data);
    else
        fputs(buffer_text(line), stdout);
    buffer_truncate(line, 0);
}

static void print_query_csv(struct query *query, const char *const *names)
{
    bool on_terminal = terminal_width(stdout) > 0;
    GUARD(buffer_release) struct buffer line = {.limit = SIZE_MAX / 2};
    csv_append_names(&line, names);
    print_line(&line, on_terminal);
    while (!ferror(stdout) && query_next(query)) {
        csv_append_row(&line, query);
        print_line(&line, on_terminal);
    }
}

bool print_query(struct query *query, enum row_format format, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char **names = row_names(query, &arena);
    if (format == ROWS_AS_TABLE)
        print_query_table(query, names);
    else if (format == ROWS_AS_CSV)
        print_query_csv(query, names);
    else
        while (!ferror(stdout) && query_next(query))
            print_json(row_object(query, names));
    return query_finish(query, error);
}

const char *date_cell(struct arena *arena, const json_t *row, const char *key)
{
    return json_member_text(row, key) ? arena_format(arena, "%.10s", json_member_text(row, key)) : NULL;
}

const char *percent_cell(struct arena *arena, const json_t *row, const char *key)
{
    return json_is_number(json_object_get(row, key))
               ? arena_format(arena, "%.1f%%", 100 * member_number(row, key))
               : NULL;
}

static const char *cell_text(struct arena *arena, const struct output_column *column, const json_t *row)
{
    const json_t *value = json_object_get(row, column->key);
    if (column->text)
        return column->text(arena, row, column->key);
    if (json_is_number(value))
        return arena_format(arena, json_is_integer(value) ? "%.0f" : "%.2f", json_number_value(value));
    return json_string_value(value);
}

typedef VECTOR(struct output_column) column_list;

static void print_table(const column_list *columns, const json_t *rows)
{
    GUARD(vector_release) text_list headings = {0};
    FOR_EACH (column, columns)
        *vector_add(&headings) = column->heading;
    vector_add(&headings);
    GUARD(table_free) struct terminal_table *table = table_new(headings.items);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        GUARD(arena_release) struct arena arena = {0};
        FOR_EACH (column, columns)
            table_text(table, cell_text(&arena, column, json_array_get(rows, i)));
    }
    table_print(table);
}

static void append_csv_cell(struct buffer *line, const struct output_column *column, const json_t *row)
{
    GUARD(arena_release) struct arena arena = {0};
    const json_t *value = json_object_get(row, column->key);
    const char *text = json_string_value(value) ?: cell_text(&arena, column, row);
    if (json_is_number(value))
        buffer_printf(line, "%.15g", json_number_value(value));
    else if (text)
        csv_append_text(line, text);
}

static void print_csv(const column_list *columns, const json_t *rows)
{
    bool on_terminal = terminal_width(stdout) > 0;
    GUARD(buffer_release) struct buffer line = {.limit = SIZE_MAX / 2};
    GUARD(vector_release) text_list keys = {0};
    FOR_EACH (column, columns)
        *vector_add(&keys) = column->key;
    vector_add(&keys);
    csv_append_names(&line, keys.items);
    print_line(&line, on_terminal);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        FOR_EACH (column, columns) {
            append_csv_cell(&line, column, json_array_get(rows, i));
            buffer_append_text(&line, column + 1 < columns->items + columns->count ? "," : "\n");
        }
        print_line(&line, on_terminal);
    }
}

void print_rows(const struct output_column *columns, const json_t *rows, enum row_format format)
{
    GUARD(vector_release) column_list shown = {0};
    for (const struct output_column *column = columns; column->heading; column++)
        if (!column->optional || json_object_get(json_array_get(rows, 0), column->key))
            *vector_add(&shown) = *column;
    if (format == ROWS_AS_TABLE)
        print_table(&shown, rows);
    else if (format == ROWS_AS_CSV)
        print_csv(&shown, rows);
    else
        for (size_t i = 0; i < json_array_size(rows); i++)
            print_json(json_incref(json_array_get(rows, i)));
}
