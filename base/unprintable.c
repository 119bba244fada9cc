#include "base/unprintable.h"

#include "base/text.h"

void append_printable(struct buffer *out, const char *text, size_t left)
{
    for (size_t length; left; text += length, left -= length) {
        uint32_t character = 0;
        length = utf8_character(text, left, &character);
        if (length && !is_unprintable(character)) {
            buffer_append(out, text, length);
            continue;
        }
        length = 1;
        if (*text == '\n' || *text == '\t')
            buffer_append_text(out, *text == '\n' ? "\\n" : "\\t");
        else
            buffer_printf(out, "\\x%02x", (uint8_t)*text);
    }
}
