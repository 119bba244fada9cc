#include "analyzer/runtimes/python/lines.h"

#include <limits.h>

/* Pairs of the distance to the next line's first instruction, and the change of line. */
static int64_t line_in_3_9(struct cursor *table, int64_t line, uint64_t offset)
{
    for (uint64_t start = 0; table->left >= 2;) {
        start += cursor_integer(table, 1);
        int8_t change = (int8_t)cursor_integer(table, 1);
        if (start > offset)
            break;
        line += change;
    }
    return line;
}

/* Pairs of a range's size and its change of line. */
static int64_t line_in_3_10(struct cursor *table, int64_t line, uint64_t offset)
{
    enum { NO_LINE = -128 };
    for (uint64_t end = 0; table->left >= 2;) {
        end += cursor_integer(table, 1);
        int8_t change = (int8_t)cursor_integer(table, 1);
        line += change == NO_LINE ? 0 : change;
        if (offset < end)
            return change == NO_LINE ? 0 : line;
    }
    return 0;
}

/* Six bits in each byte, with the sign in the lowest bit of all. */
static int64_t signed_number(struct cursor *table)
{
    enum { MORE = 64, MOST_BITS = 36 };
    int64_t bits = 0;
    uint64_t byte = MORE;
    for (unsigned shift = 0; byte & MORE && shift < MOST_BITS; shift += 6) {
        byte = cursor_integer(table, 1);
        bits |= (int64_t)(byte % MORE) << shift;
    }
    return bits & 1 ? -(bits >> 1) : bits >> 1;
}

/* Only an entry's first byte has the high bit. It holds the entry's form and its number of two-byte units. */
static int64_t line_in_locations(struct cursor *table, int64_t line, uint64_t offset)
{
    enum { STARTS_ENTRY = 128, ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };
    for (uint64_t end = 0; table->left;) {
        uint64_t head = cursor_integer(table, 1);
        if (!(head & STARTS_ENTRY))
            continue;
        int form = (int)(head >> 3 & 15);
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_number(table);
        else if (form >= ONE_LINE && form < NO_COLUMNS)
            line += form - ONE_LINE;
        end += 2 * ((head & 7) + 1);
        if (offset < end)
            return form == NO_LOCATION || table->failed ? 0 : line;
    }
    return 0;
}

int python_line(int minor, struct cursor *table, int first_line, uint64_t offset)
{
    int64_t line;
    if (minor <= 9)
        line = line_in_3_9(table, first_line, offset);
    else if (minor == 10)
        line = line_in_3_10(table, first_line, offset);
    else
        line = line_in_locations(table, first_line, offset);
    return line > 0 && line <= INT_MAX ? (int)line : 0;
}
