#include "cli/table.h"

#include "base/arena.h"
#include "base/vector.h"
#include "cli/terminal.h"

/* One very long cell pushes its own row to the right, and not every row. */
enum { WIDEST_COLUMN = 72, NARROWEST_CUT = 24, GAP = 2 };
#define MOST_HELD (16 * MIB)

struct cell {
    const char *text;
    size_t width;
};

struct column {
    size_t width;
    bool has_words;
};

struct table {
    VECTOR(struct column) columns;
    VECTOR(struct cell) cells;
    struct arena arena;
    bool headings_printed;
};

static void add_cell(struct table *table, size_t column, const char *text)
{
    GUARD(buffer_release) struct buffer safe = {.limit = 4 * MOST_HELD};
    size_t width = terminal_escape(&safe, text);
    *vector_add(&table->cells) = (struct cell){arena_copy(&table->arena, buffer_text(&safe)), width};
    table->columns.items[column].width = MAX(table->columns.items[column].width, MIN(width, WIDEST_COLUMN));
}

struct table *table_new(const char *const *headings)
{
    struct table *table = NEW(struct table);
    for (size_t i = 0; headings[i]; i++) {
        vector_add(&table->columns);
        add_cell(table, i, headings[i]);
    }
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    vector_release(&table->columns);
    vector_release(&table->cells);
    arena_release(&table->arena);
    free(table);
}

void table_text(struct table *table, const char *text)
{
    size_t column = table->cells.count % table->columns.count;
    if (!column && table->arena.bytes > MOST_HELD)
        table_print(table);
    add_cell(table, column, text ? text : "-");
    if (text && text[strspn(text, "0123456789.,+-%")])
        table->columns.items[column].has_words = true;
}

void table_format(struct table *table, const char *format, ...)
{
    GUARD(buffer_release) struct buffer text = {.limit = MOST_HELD};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    table_text(table, buffer_text(&text));
}

static void print_cut(const struct cell *cell, size_t room)
{
    if (cell->width <= room) {
        fputs(cell->text, stdout);
        return;
    }
    const char *end = cell->text;
    for (size_t columns = 0; columns < room - 3; columns++)
        do
            end++;
        while ((*end & 0xc0) == 0x80);
    printf("%.*s...", (int)(end - cell->text), cell->text);
}

static void print_row(const struct table *table, const struct cell *cell, size_t screen)
{
    size_t used = 0;
    for (size_t i = 0; i < table->columns.count; i++, cell++) {
        const struct column *column = &table->columns.items[i];
        int padding = (int)(column->width - MIN(cell->width, column->width));
        bool last = i + 1 == table->columns.count;
        if (!column->has_words)
            printf("%*s%s%*s", padding, "", cell->text, last ? 0 : GAP, "");
        else if (!last)
            printf("%s%*s", cell->text, padding + GAP, "");
        else
            print_cut(cell, screen >= used + NARROWEST_CUT ? screen - used : SIZE_MAX);
        used += cell->width + (size_t)padding + GAP;
    }
}

void table_print(struct table *table)
{
    size_t screen = terminal_width(stdout), step = table->columns.count;
    for (size_t at = 0; step && at + step <= table->cells.count; at += step) {
        if (!table->headings_printed)
            set_style(stdout, STYLE_BOLD);
        print_row(table, &table->cells.items[at], screen);
        if (!table->headings_printed)
            set_style(stdout, STYLE_PLAIN);
        table->headings_printed = true;
        putchar('\n');
    }
    table->cells.count = 0;
    arena_release(&table->arena);
}
