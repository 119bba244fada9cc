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

static void write_number(struct buffer *out, const char *conversion, int precision, va_list *arguments)
{
    if (*conversion == 'd')
        buffer_printf(out, "%d", va_arg(*arguments, int));
    else if (text_starts_with(conversion, "ld"))
        buffer_printf(out, "%ld", va_arg(*arguments, long));
    else if (text_starts_with(conversion, "lx"))
        buffer_printf(out, "%lx", va_arg(*arguments, unsigned long));
    else if (text_starts_with(conversion, "zu"))
        buffer_printf(out, "%zu", va_arg(*arguments, size_t));
    else if (*conversion == 'f')
        buffer_printf(out, "%.*f", precision, va_arg(*arguments, double));
    else if (*conversion == 'g')
        buffer_printf(out, "%.*g", precision, va_arg(*arguments, double));
    else
        abort();
}

/* From just after a '%' to just after its conversion. */
static const char *write_conversion(struct buffer *out, const char *at, va_list *arguments)
{
    int precision = -1;
    if (*at == '.') {
        char *end;
        precision = (int)strtol(at + 1, &end, 10);
        at = end;
    }
    if (*at == '%')
        buffer_append_text(out, "%");
    else if (*at == 's')
        write_text(out, va_arg(*arguments, const char *), precision < 0 ? SIZE_MAX : (size_t)precision);
    else
        write_number(out, at, precision, arguments);
    return at + 1 + (*at == 'l' || *at == 'z');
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
            format = write_conversion(out, format + 1, &arguments);
    }
    va_end(arguments);
}

void html_trusted(struct buffer *out, const char *markup)
{
    buffer_append_text(out, markup);
}
