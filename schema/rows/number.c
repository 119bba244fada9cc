/* Numbers as spreadsheets write them. */
#include "schema/rows/rows.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>

enum { LONGEST_NUMBER = 63, GROUP_DIGITS = 3 };

static bool is_currency(uint32_t character)
{
    return character == '$' || (character >= 0xa2 && character <= 0xa5) ||
           (character >= 0x20a0 && character <= 0x20cf);
}

/* Copies the text as ASCII, with a plain space for any other kind and for a currency sign. */
static bool to_ascii(const char *text, char out[LONGEST_NUMBER + 1])
{
    size_t count = 0;
    for (size_t left = strlen(text), length; left; text += length, left -= length) {
        uint32_t character;
        if (!(length = utf8_character(text, left, &character)) || count == LONGEST_NUMBER)
            return false;
        if (is_currency(character) || character == 0xa0 || character == 0x2009 || character == 0x202f)
            character = ' ';
        if (character > 0x7f)
            return false;
        out[count++] = (char)character;
    }
    out[count] = '\0';
    return true;
}

static bool starts_group(const char *text, const char *mark)
{
    return mark > text && *text != '0' && isdigit((unsigned char)mark[-1]) &&
           strspn(mark + 1, DECIMAL_DIGITS) == GROUP_DIGITS;
}

/* The last point or comma, unless it comes twice and so parts thousands. */
static const char *decimal_mark(const char *text)
{
    const char *last = NULL;
    for (const char *at = text; (at = strpbrk(at, ".,")); at++)
        last = at;
    return last && strchr(text, *last) == last ? last : NULL;
}

/* Leaves only what strtod reads. False if a separator of thousands is out of place. */
static bool drop_separators(const char *text, char *out)
{
    const char *decimal = decimal_mark(text);
    for (const char *at = text; *at; at++) {
        if (at == decimal)
            *out++ = '.';
        else if (strchr(DECIMAL_DIGITS "+-eE", *at))
            *out++ = *at;
        else if (!strchr(".,' ", *at) || !starts_group(text, at) || (decimal && at > decimal))
            return false;
    }
    *out = '\0';
    return true;
}

static bool is_ambiguous(const char *text, bool points_may_group)
{
    const char *mark = decimal_mark(text);
    return mark && mark == strpbrk(text, ".,' ") && starts_group(text, mark) &&
           (*mark == ',' || points_may_group);
}

static bool read_plain(const char *digits, double *value)
{
    char *end;
    *value = strtod(digits, &end);
    return end > digits && !*end && isfinite(*value);
}

bool cell_number(const struct row_cell *cell, double *value, struct error *error)
{
    char ascii[LONGEST_NUMBER + 1], digits[LONGEST_NUMBER + 1];
    const char *text = to_ascii(cell->text, ascii) ? text_trim(ascii) : "";
    double parsed;
    if (!drop_separators(text, digits) || !read_plain(digits, &parsed))
        return failure(error, "%s '%s' is not a number", cell->key, cell->text);
    if (is_ambiguous(text, cell->points_may_group))
        return failure(error,
                       "%s '%s' could be read two ways; write it without a thousands separator, or with "
                       "other than three decimals",
                       cell->key, cell->text);
    *value = parsed;
    return true;
}
