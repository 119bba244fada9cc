#include "analyzer/runtimes/python/strings.h"

#include <iconv.h>

enum { MOST_CHARACTERS = 1024 };

static const char *to_utf8(struct arena *arena, uint32_t *characters, size_t count)
{
    bool is_ascii = true;
    for (size_t i = 0; i < count; i++) {
        if (characters[i] < ' ')
            return NULL;
        /* A byte of a file's name that is not UTF-8 is held as a lone surrogate. */
        if (characters[i] >= 0xd800 && characters[i] <= 0xdfff)
            characters[i] = '?';
        is_ascii &= characters[i] < 0x80;
    }
    size_t in_left = count * sizeof *characters, out_left = is_ascii ? count : in_left;
    char *text = arena_allocate(arena, out_left + 1, 1), *in = (char *)characters, *out = text;
    for (size_t i = 0; is_ascii && i < count; i++)
        text[i] = (char)characters[i];
    if (is_ascii)
        return text;
    iconv_t converter = iconv_open("UTF-8", "WCHAR_T");
    if (converter == (iconv_t)-1) // NOLINT(performance-no-int-to-ptr): how iconv_open fails
        return NULL;
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    return in_left ? NULL : text;
}

/* Names are always compact: their characters follow the object's header, and end with a zero. */
const char *python_text(struct runtime_reader reader, const struct python_layout *layout, uint64_t object)
{
    enum { WIDTH_MASK = 7, COMPACT = 8, ASCII = 16 };
    uint8_t bytes[(MOST_CHARACTERS + 1) * sizeof(uint32_t)];
    uint32_t characters[MOST_CHARACTERS + 1];
    uint64_t length = reader_pointer(reader, object + layout->string.length);
    unsigned interned_bits = layout->free_threaded && layout->minor >= 14 ? 8 : 2;
    uint64_t state = reader_integer(reader, object + layout->string.state, 2) >> interned_bits;
    size_t width = state & WIDTH_MASK;
    uint64_t data = object + (state & ASCII ? layout->string.ascii_data : layout->string.wide_data);
    if (!(state & COMPACT) || (width != 1 && width != 2 && width != 4) || !length ||
        length > MOST_CHARACTERS || !reader_bytes(reader, data, bytes, (length + 1) * width))
        return NULL;
    struct cursor cursor = cursor_over(bytes, sizeof bytes);
    for (size_t i = 0; i < length; i++)
        characters[i] = (uint32_t)cursor_integer(&cursor, width);
    return cursor_integer(&cursor, width) ? NULL : to_utf8(&reader.process->arena, characters, length);
}

const char *python_wide_text(struct runtime_reader reader, uint64_t address)
{
    uint32_t characters[MOST_CHARACTERS];
    for (size_t length = 0; length < MOST_CHARACTERS; length++) {
        if (!reader_bytes(reader, address + length * sizeof *characters, &characters[length],
                          sizeof *characters))
            break;
        if (!characters[length])
            return length ? to_utf8(&reader.process->arena, characters, length) : NULL;
    }
    return NULL;
}
