#include "cli/rows.h"

#include "cli/table.h"
#include "cli/terminal.h"
#include "schema/rows/write.h"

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

static void print_csv_cell(const char *text, bool is_number, bool last, bool on_terminal)
{
    GUARD(buffer_release) struct buffer safe = {.limit = 2 * GIB};
    GUARD(buffer_release) struct buffer cell = {.limit = 4 * GIB};
    if (text && on_terminal) {
        terminal_escape(&safe, text);
        text = buffer_text(&safe);
    }
    csv_append_cell(&cell, text, is_number);
    fputs(buffer_text(&cell), stdout);
    putchar(last ? '\n' : ',');
}

static void print_csv(struct query *query, const char *const *names)
{
    bool on_terminal = terminal_width(stdout) > 0;
    for (int column = 0; names[column]; column++)
        print_csv_cell(names[column], false, !names[column + 1], on_terminal);
    while (!ferror(stdout) && query_next(query)) {
        GUARD(arena_release) struct arena arena = {0};
        for (int column = 0; names[column]; column++)
            print_csv_cell(cell_text(query, column, &arena), cell_is_number(query, column),
                           !names[column + 1], on_terminal);
    }
}

bool print_rows(struct query *query, enum row_format format, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char **names = query_column_names(query, &arena);
    if (format == ROWS_AS_TABLE)
        print_table(query, names);
    else if (format == ROWS_AS_CSV)
        print_csv(query, names);
    else
        while (!ferror(stdout) && query_next(query))
            print_json(row_to_json(query));
    return query_finish(query, error);
}
