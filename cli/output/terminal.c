#include "cli/output/terminal.h"

#include "base/text.h"
#include "base/unprintable.h"
#include "cli/output/streams.h"

#include <sys/ioctl.h>
#include <unistd.h>
#include <uniwidth.h>

#define MOST_TEXT (64 * MIB)
enum { WIDEST_PROSE = 100, FIELD_COLUMN = 14 };

PRINTF_LIKE(4, 0)
static void print_escaped(FILE *stream, const char *prefix, bool whole_line, const char *format,
                          va_list arguments)
{
    GUARD(buffer_release) struct buffer raw = {.limit = MOST_TEXT};
    GUARD(buffer_release) struct buffer safe = {.limit = 4 * MOST_TEXT};
    buffer_vprintf(&raw, format, arguments);
    bool newline = text_ends_with(format, "\n") && raw.size;
    append_printable(&safe, buffer_text(&raw), raw.size - newline);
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
    flush_output();
    va_list arguments;
    va_start(arguments, format);
    print_escaped(stderr, "epicore: ", true, format, arguments);
    va_end(arguments);
}

void log_message(const char *message)
{
    complain("%s", message);
}

size_t text_fitting(const char *text, size_t *columns)
{
    size_t size = strlen(text), at = 0, used = 0;
    while (at < size) {
        uint32_t character = 0;
        size_t length = utf8_character(text + at, size - at, &character) ?: 1;
        int width = uc_width(character, "UTF-8"); /* two for Chinese and Japanese, and none for accents */
        size_t more = width < 0 ? 1 : (size_t)width;
        if (more > *columns - used)
            break;
        used += more;
        at += length;
    }
    *columns = used;
    return at;
}

void print_wrapped(FILE *stream, const char *text, size_t column, size_t indent)
{
    size_t width = terminal_width(stream);
    width = width ? MIN(width - 1, WIDEST_PROSE) : WIDEST_PROSE;
    GUARD(buffer_release) struct buffer word = {.limit = MOST_TEXT};
    for (bool line_empty = true; *(text += strspn(text, " "));) {
        size_t length = strcspn(text, " \n");
        buffer_truncate(&word, 0);
        append_printable(&word, text, length);
        size_t columns = SIZE_MAX;
        text_fitting(buffer_text(&word), &columns);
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

void print_heading(const char *heading)
{
    putchar('\n');
    set_style(stdout, STYLE_BOLD);
    print_safe(stdout, "%s", heading);
    set_style(stdout, STYLE_PLAIN);
    putchar('\n');
}

void print_field(const char *name, const char *text)
{
    if (!text)
        return;
    printf("  %-*s", FIELD_COLUMN - 2, name);
    print_wrapped(stdout, text, FIELD_COLUMN, FIELD_COLUMN);
}

void print_unwrapped_field(const char *name, const char *text)
{
    if (text)
        print_safe(stdout, "  %-*s%s\n", FIELD_COLUMN - 2, name, text);
}

void print_json(json_t *object)
{
    /* ASCII only, so that no C1 control or direction override reaches a terminal. */
    GUARD(free) char *line = json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    json_decref(object);
    if (line)
        puts(line);
}

json_t *json_of_bytes(const char *text)
{
    GUARD(arena_release) struct arena arena = {0};
    return text ? json_string(utf8_copy(&arena, text, strlen(text))) : json_null();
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
