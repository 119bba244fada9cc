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

struct row_printer {
    VECTOR(struct output_column) columns;
    enum row_format format;
    bool has_begun, on_terminal;
    struct terminal_table *table;
    struct buffer line; /* of CSV */
    struct arena arena;
};

struct row_printer *row_printer_new(const struct output_column *columns, enum row_format format)
{
    struct row_printer *printer = NEW(struct row_printer);
    *printer = (struct row_printer){
        .format = format, .on_terminal = terminal_width(stdout) > 0, .line.limit = SIZE_MAX / 2};
    for (; columns->heading; columns++) {
        struct output_column *column = vector_add(&printer->columns);
        *column = *columns;
        column->heading = arena_copy(&printer->arena, columns->heading);
    }
    return printer;
}

void row_printer_free(struct row_printer *printer)
{
    if (!printer)
        return;
    vector_release(&printer->columns);
    table_free(printer->table);
    buffer_release(&printer->line);
    arena_release(&printer->arena);
    free(printer);
}

/* `first` is the first row, or NULL if there is none. */
static void begin(struct row_printer *printer, const json_t *first)
{
    printer->has_begun = true;
    vector_keep(column, &printer->columns, !column->optional || json_object_get(first, column->key));
    GUARD(vector_release) text_list names = {0};
    FOR_EACH (column, &printer->columns)
        *vector_add(&names) = printer->format == ROWS_AS_TABLE ? column->heading : column->key;
    vector_add(&names);
    if (printer->format == ROWS_AS_TABLE)
        printer->table = table_new(names.items);
    if (printer->format == ROWS_AS_CSV) {
        csv_append_names(&printer->line, names.items);
        print_line(&printer->line, printer->on_terminal);
    }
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

static void print_csv_row(struct row_printer *printer, const json_t *row)
{
    const struct output_column *last = printer->columns.items + printer->columns.count - 1;
    FOR_EACH (column, &printer->columns) {
        append_csv_cell(&printer->line, column, row);
        buffer_append_text(&printer->line, column < last ? "," : "\n");
    }
    print_line(&printer->line, printer->on_terminal);
}

void row_printer_add(struct row_printer *printer, json_t *row)
{
    GUARD(arena_release) struct arena arena = {0};
    if (!printer->has_begun)
        begin(printer, row);
    if (printer->format == ROWS_AS_JSON)
        print_json(json_incref(row));
    else if (printer->format == ROWS_AS_CSV)
        print_csv_row(printer, row);
    else
        FOR_EACH (column, &printer->columns)
            table_text(printer->table, cell_text(&arena, column, row));
}

void row_printer_finish(struct row_printer *printer)
{
    if (!printer->has_begun)
        begin(printer, NULL);
    if (printer->table)
        table_print(printer->table);
}

void print_rows(const struct output_column *columns, const json_t *rows, enum row_format format)
{
    print_rows_with(row_printer_new(columns, format), rows);
}

void print_rows_with(struct row_printer *printer, const json_t *rows)
{
    FOR_EACH_ITEM (row, rows)
        row_printer_add(printer, row);
    row_printer_finish(printer);
    row_printer_free(printer);
}
