/* Characters that could make text on a terminal or a page look like other text. */
#pragma once

#include "base/buffer.h"

/* Controls, line separators, direction marks and overrides, and the two that XML cannot hold. */
static inline bool is_unprintable(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069) ||
           character == 0x61c || character == 0x200e || character == 0x200f || character == 0xfffe ||
           character == 0xffff;
}

/* Appends `left` bytes of text, with those characters and bad UTF-8 as escapes such as \x1b and \n. */
void append_printable(struct buffer *out, const char *text, size_t left);

static inline void append_printable_text(struct buffer *out, const char *text)
{
    append_printable(out, text, strlen(text));
}
