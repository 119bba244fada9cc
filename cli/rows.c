#include "cli/rows.h"

#include "base/text.h"
#include "cli/table.h"
#include "cli/terminal.h"

#include <math.h>

static int column_count(const struct query *query)
{
    return sqlite3_column_count(query->statement);
}

static int column_type(const struct query *query, int column)
{
    return sqlite3_column_type(query->statement, column);
}

/* NULL for NULL. */
static const char *cell_text(const struct query *query, int column, struct arena *arena)
{
    if (column_type(query, column) != SQLITE_BLOB)
        return column_text(query, column);
    size_t size;
    const void *bytes = column_blob(query, column, &size);
    return hex_encode(bytes, size, arena_allocate(arena, 2 * size + 1, 1));
}

static void print_table(struct query *query, const char *const *names)
{
    GUARD(table_free) struct table *table = table_new(names);
    while (query_next(query)) {
        GUARD(arena_release) struct arena arena = {0};
        for (int column = 0; names[column]; column++)
            table_text(table, cell_text(query, column, &arena));
    }
    table_print(table);
}

/* A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. */
static void print_csv_cell(const char *text, bool is_number, bool last)
{
    GUARD(buffer_release) struct buffer safe = {.limit = 2 * GIB};
    static int on_terminal = -1;
    if (on_terminal < 0)
        on_terminal = terminal_width(stdout) > 0;
    if (text && on_terminal) {
        terminal_escape(&safe, text);
        text = buffer_text(&safe);
    }
    const char *first = text ? text + strspn(text, " \n") : "";
    bool formula = !is_number && *first && strchr("=+-@\t\r", *first);
    if (text && (formula || !*text || strpbrk(text, "\",;\t\r\n"))) {
        fputs(formula ? "\"'" : "\"", stdout);
        for (; *text; text++)
            if (putchar(*text) == '"')
                putchar('"');
        putchar('"');
    } else if (text) {
        fputs(text, stdout);
    }
    putchar(last ? '\n' : ',');
}

static void print_csv(struct query *query, const char *const *names)
{
    for (int column = 0; names[column]; column++)
        print_csv_cell(names[column], false, !names[column + 1]);
    while (!ferror(stdout) && query_next(query)) {
        GUARD(arena_release) struct arena arena = {0};
        for (int column = 0; names[column]; column++) {
            bool is_number =
                column_type(query, column) == SQLITE_INTEGER || column_type(query, column) == SQLITE_FLOAT;
            print_csv_cell(cell_text(query, column, &arena), is_number, !names[column + 1]);
        }
    }
}

static json_t *cell_json(const struct query *query, int column, struct arena *arena)
{
    switch (column_type(query, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return json_integer(column_integer(query, column));
    case SQLITE_FLOAT:
        return isfinite(column_real(query, column)) ? json_real(column_real(query, column)) : json_null();
    default: {
        const char *text = cell_text(query, column, arena);
        return json_string(utf8_copy(arena, text, strlen(text)));
    }
    }
}

static void print_objects(struct query *query, const char *const *names)
{
    while (!ferror(stdout) && query_next(query)) {
        GUARD(arena_release) struct arena arena = {0};
        json_t *object = json_object();
        for (int column = 0; names[column]; column++) {
            const char *key = names[column];
            for (int copy = 2; json_object_get(object, key); copy++)
                key = arena_format(&arena, "%s:%d", names[column], copy);
            json_object_set_new(object, key, cell_json(query, column, &arena));
        }
        print_json(object);
    }
}

bool print_rows(struct query *query, enum row_format format, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char **names = arena_allocate(&arena, (size_t)column_count(query) + 1, sizeof *names);
    for (int column = 0; column < column_count(query); column++) {
        const char *name = sqlite3_column_name(query->statement, column);
        names[column] = utf8_copy(&arena, name, strlen(name));
    }
    if (format == ROWS_AS_TABLE)
        print_table(query, names);
    else if (format == ROWS_AS_CSV)
        print_csv(query, names);
    else
        print_objects(query, names);
    return query_finish(query, error);
}
