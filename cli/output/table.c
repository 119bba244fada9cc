#include "cli/output/table.h"

#include "base/arena.h"
#include "base/text.h"
#include "base/unprintable.h"
#include "base/vector.h"
#include "cli/output/terminal.h"

/* One very long cell pushes its own row to the right, and not every row. */
enum { WIDEST_COLUMN = 100, NARROWEST_CUT = 24, GAP = 2 };
#define MOST_HELD (16 * MIB)

struct terminal_cell {
    const char *text;
    size_t width;
};

struct terminal_column {
    size_t width;
    bool has_numbers, has_words;
};

struct terminal_table {
    VECTOR(struct terminal_column) columns;
    VECTOR(struct terminal_cell) cells;
    struct arena arena;
    bool headings_printed;
};

static void add_cell(struct terminal_table *table, size_t column, const char *text)
{
    GUARD(buffer_release) struct buffer safe = {.limit = 4 * MOST_HELD};
    size_t width = SIZE_MAX;
    append_printable_text(&safe, text);
    text_fitting(buffer_text(&safe), &width);
    *vector_add(&table->cells) = (struct terminal_cell){arena_copy(&table->arena, buffer_text(&safe)), width};
    table->columns.items[column].width = MAX(table->columns.items[column].width, MIN(width, WIDEST_COLUMN));
}

struct terminal_table *table_new(const char *const *headings)
{
    struct terminal_table *table = NEW(struct terminal_table);
    for (size_t i = 0; headings[i]; i++) {
        vector_add(&table->columns);
        add_cell(table, i, headings[i]);
    }
    return table;
}

void table_free(struct terminal_table *table)
{
    if (!table)
        return;
    vector_release(&table->columns);
    vector_release(&table->cells);
    arena_release(&table->arena);
    free(table);
}

/* Not a date, and not an id that happens to have no letter but an e. */
static bool is_number(const char *text)
{
    char *rest;
    strtod(text, &rest);
    const char *exponent = strchr(text, 'e');
    return rest > text && text_is_made_of(text, DECIMAL_DIGITS ".e+-%") && (!*rest || !strcmp(rest, "%")) &&
           (!exponent || exponent[1] == '+' || exponent[1] == '-');
}

void table_text(struct terminal_table *table, const char *text)
{
    size_t column = table->cells.count % table->columns.count;
    if (!column && table->arena.bytes > MOST_HELD)
        table_print(table);
    add_cell(table, column, text ? text : "-");
    if (text && is_number(text))
        table->columns.items[column].has_numbers = true;
    else if (text && *text)
        table->columns.items[column].has_words = true;
}

static void print_cut(const struct terminal_cell *cell, size_t room)
{
    if (cell->width <= room) {
        fputs(cell->text, stdout);
        return;
    }
    room -= strlen("...");
    printf("%.*s...", (int)text_fitting(cell->text, &room), cell->text);
}

static void print_row(const struct terminal_table *table, const struct terminal_cell *cell, size_t screen)
{
    size_t used = 0;
    for (size_t i = 0; i < table->columns.count; i++, cell++) {
        const struct terminal_column *column = &table->columns.items[i];
        int padding = (int)(column->width - MIN(cell->width, column->width));
        bool last = i + 1 == table->columns.count;
        if (column->has_numbers && !column->has_words)
            printf("%*s%s%*s", padding, "", cell->text, last ? 0 : GAP, "");
        else if (!last)
            printf("%s%*s", cell->text, padding + GAP, "");
        else
            print_cut(cell, screen >= used + NARROWEST_CUT ? screen - used : SIZE_MAX);
        used += cell->width + (size_t)padding + GAP;
    }
}

void table_print(struct terminal_table *table)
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
