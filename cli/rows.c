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
            table_text(table, row_cell_text(query, column, &arena));
    }
    table_print(table);
}

/* Leaves the line empty. */
static void print_line(struct buffer *line, bool on_terminal)
{
    if (on_terminal)
        print_safe(stdout, "%s", buffer_text(line));
    else
        fputs(buffer_text(line), stdout);
    buffer_truncate(line, 0);
}

static void print_csv(struct query *query, const char *const *names)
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

bool print_rows(struct query *query, enum row_format format, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char **names = row_names(query, &arena);
    if (format == ROWS_AS_TABLE)
        print_table(query, names);
    else if (format == ROWS_AS_CSV)
        print_csv(query, names);
    else
        while (!ferror(stdout) && query_next(query))
            print_json(row_object(query, names));
    return query_finish(query, error);
}
