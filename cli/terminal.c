#include "cli/terminal.h"

#include "base/text.h"
#include "base/unprintable.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define MOST_TEXT (64 * MIB)
enum { WIDEST_PROSE = 100 };

static size_t escape_span(struct buffer *out, const char *text, size_t left)
{
    size_t columns = 0;
    for (size_t length; left; text += length, left -= length) {
        uint32_t character = 0;
        length = utf8_character(text, left, &character);
        if (length && !is_unprintable(character)) {
            buffer_append(out, text, length);
            columns++;
            continue;
        }
        length = 1;
        size_t before = out->size;
        if (*text == '\n' || *text == '\t')
            buffer_append_text(out, *text == '\n' ? "\\n" : "\\t");
        else
            buffer_printf(out, "\\x%02x", (uint8_t)*text);
        columns += out->size - before;
    }
    return columns;
}

size_t terminal_escape(struct buffer *out, const char *text)
{
    return escape_span(out, text, strlen(text));
}

PRINTF_LIKE(4, 0)
static void print_escaped(FILE *stream, const char *prefix, bool whole_line, const char *format,
                          va_list arguments)
{
    GUARD(buffer_release) struct buffer raw = {.limit = MOST_TEXT};
    GUARD(buffer_release) struct buffer safe = {.limit = 4 * MOST_TEXT};
    buffer_vprintf(&raw, format, arguments);
    bool newline = text_ends_with(format, "\n") && raw.size;
    escape_span(&safe, buffer_text(&raw), raw.size - newline);
    fprintf(stream, "%s%s%s", prefix, buffer_text(&safe), newline || whole_line ? "\n" : "");
}

void print_safe(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_escaped(stream, "", false, format, arguments);
    va_end(arguments);
}

void complain(const char *format, ...)
{
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    print_escaped(stderr, "epicore: ", true, format, arguments);
    va_end(arguments);
}

void print_wrapped(FILE *stream, const char *text, size_t column, size_t indent)
{
    size_t width = terminal_width(stream);
    width = width ? MIN(width - 1, WIDEST_PROSE) : WIDEST_PROSE;
    GUARD(buffer_release) struct buffer word = {.limit = MOST_TEXT};
    for (bool line_empty = true; *(text += strspn(text, " "));) {
        size_t length = strcspn(text, " \n");
        buffer_truncate(&word, 0);
        size_t columns = escape_span(&word, text, length);
        if (!length || (!line_empty && column + 1 + columns > width)) {
            fputc('\n', stream);
            column = 0;
            line_empty = true;
        }
        if (length) {
            size_t padding = line_empty ? (column ? 0 : indent) : 1;
            fprintf(stream, "%*s%s", (int)padding, "", buffer_text(&word));
            column += padding + columns;
            line_empty = false;
        }
        text += MAX(length, 1);
    }
    fputc('\n', stream);
}

void print_json(json_t *object)
{
    /* ASCII only, so that no C1 control or direction override reaches a terminal. */
    GUARD(free) char *line = json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(object);
    if (line)
        puts(line);
}

void set_style(FILE *stream, enum style style)
{
    static const char *const CODES[] = {"\033[0m", "\033[1m", "\033[2m", "\033[1;31m"};
    const char *no_color = getenv("NO_COLOR");
    if (isatty(fileno(stream)) && !(no_color && *no_color) && !text_equal(getenv("TERM"), "dumb"))
        fputs(CODES[style], stream);
}

size_t terminal_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}
