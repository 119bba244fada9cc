#include "web/html.h"

#include "base/text.h"
#include "base/unprintable.h"

static const char *entity_for(uint32_t character)
{
    switch (character) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default:
        return NULL;
    }
}

static void write_text(struct buffer *out, const char *text, size_t most)
{
    size_t left = text ? strlen(text) : 0;
    for (size_t written = 0, length; left; text += length, left -= length, written++) {
        if (written == most) {
            buffer_append_text(out, "…");
            return;
        }
        uint32_t character = 0;
        length = utf8_character(text, left, &character);
        if (!length)
            buffer_printf(out, "\\x%02x", (uint8_t)text[length++]);
        else if (entity_for(character))
            buffer_append_text(out, entity_for(character));
        else if (character != '\n' && character != '\t' && is_unprintable(character))
            buffer_printf(out, "\\u%04x", character);
        else
            buffer_append(out, text, length);
    }
}

/* Takes one argument of the conversion's type, and has printf write it. */
static void write_number(struct buffer *out, const char *conversion, va_list *arguments)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the compiler has checked it in the call of html() */
    if (strpbrk(conversion, "aefgAEFG"))
        // NOLINTNEXTLINE(bugprone-branch-clone): the types differ
        buffer_printf(out, conversion, va_arg(*arguments, double));
    else if (strpbrk(conversion, "ljztp"))
        buffer_printf(out, conversion, va_arg(*arguments, long));
    else
        buffer_printf(out, conversion, va_arg(*arguments, int));
#pragma GCC diagnostic pop
}

/* From a '%' to just after its conversion. */
static const char *write_conversion(struct buffer *out, const char *at, va_list *arguments)
{
    const char *kind = at + 1 + strspn(at + 1, "-+ #.*hljzt" DECIMAL_DIGITS);
    char conversion[64] = "";
    for (size_t used = 0; at <= kind && used < sizeof conversion / 2; at++) {
        if (*at == '*')
            used +=
                (size_t)snprintf(conversion + used, sizeof conversion - used, "%d", va_arg(*arguments, int));
        else
            conversion[used++] = *at;
    }
    const char *point = strchr(conversion, '.');
    if (*kind == '%')
        buffer_append_text(out, "%");
    else if (*kind == 's')
        write_text(out, va_arg(*arguments, const char *), point ? strtoul(point + 1, NULL, 10) : SIZE_MAX);
    else if (*kind == 'c')
        write_text(out, (char[]){(char)va_arg(*arguments, int), '\0'}, 1);
    else
        write_number(out, conversion, arguments);
    return kind + 1;
}

void html(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        size_t markup = strcspn(format, "%");
        buffer_append(out, format, markup);
        format += markup;
        if (*format)
            format = write_conversion(out, format, &arguments);
    }
    va_end(arguments);
}

void html_trusted(struct buffer *out, const char *markup)
{
    buffer_append_text(out, markup);
}
