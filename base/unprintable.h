/* Characters that could make text on a terminal or a page look like other text. */
#pragma once

#include "base/common.h"

/* Controls, line separators and direction overrides. */
static inline bool is_unprintable(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}
