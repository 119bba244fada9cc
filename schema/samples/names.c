#include "schema/samples/names.h"

#include "base/text.h"

void series_append_quoted(struct buffer *out, const char *text)
{
    buffer_append_text(out, "\"");
    for (size_t plain; text[plain = strcspn(text, "\\\"\n")]; text += plain + 1) {
        buffer_append(out, text, plain);
        buffer_printf(out, "\\%c", text[plain] == '\n' ? 'n' : text[plain]);
    }
    buffer_append_text(out, text);
    buffer_append_text(out, "\"");
}

void series_add_label(struct buffer *series, const char *key, const char *value)
{
    if (series->size && series->data[series->size - 1] == '}')
        series->data[series->size - 1] = ',';
    else
        buffer_append_text(series, "{");
    buffer_append_text(series, key);
    buffer_append_text(series, "=");
    series_append_quoted(series, value);
    buffer_append_text(series, "}");
}

const char *series_name(struct arena *arena, const char *name, ...)
{
    GUARD(buffer_release) struct buffer series = {.limit = MIB};
    buffer_append_text(&series, name);
    va_list labels;
    va_start(labels, name);
    for (const char *key; (key = va_arg(labels, const char *));) {
        const char *value = va_arg(labels, const char *);
        if (value)
            series_add_label(&series, key, value);
    }
    va_end(labels);
    return utf8_copy(arena, buffer_text(&series), series.size);
}
