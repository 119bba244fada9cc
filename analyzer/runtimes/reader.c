#include "analyzer/runtimes/reader.h"

#include "base/text.h"

#include <ctype.h>

static void note(struct runtime_reader reader, uint64_t address, uint64_t size)
{
    if (reader.noted)
        *vector_add(reader.noted) = (struct range){address, size};
}

bool reader_bytes(struct runtime_reader reader, uint64_t address, void *out, size_t size)
{
    if (address < PAGE || !memory_read(reader.process, address, out, size))
        return false;
    note(reader, address, size);
    return true;
}

uint64_t reader_integer(struct runtime_reader reader, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return reader_bytes(reader, address, &value, size) ? value : 0;
}

/* Where the text was cut, a last character may be cut too, and is dropped. */
static bool end_as_text(char *text, size_t length, bool was_cut)
{
    enum { LONGEST_CHARACTER = 4 };
    size_t at = 0;
    while (at < length) {
        uint32_t character;
        size_t size = utf8_character(text + at, length - at, &character);
        if (!size && was_cut && length - at < LONGEST_CHARACTER)
            break;
        if (!size || (character < ' ' && !isspace((int)character)))
            return false;
        at += size;
    }
    text[at] = '\0';
    return at > 0;
}

bool reader_text(struct runtime_reader reader, uint64_t address, uint64_t length, char out[RUNTIME_TEXT_SIZE])
{
    size_t kept = MIN(length, RUNTIME_TEXT_SIZE - 1);
    if (!kept || length > LARGEST_FRAME || !reader_bytes(reader_without_notes(reader), address, out, kept) ||
        !end_as_text(out, kept, kept < length))
        return false;
    note(reader, address, kept);
    return true;
}

bool reader_c_text(struct runtime_reader reader, uint64_t address, char out[RUNTIME_TEXT_SIZE])
{
    if (!memory_text(reader.process, address, out, RUNTIME_TEXT_SIZE))
        return false;
    size_t length = strlen(out);
    if (!end_as_text(out, length, length == RUNTIME_TEXT_SIZE - 1))
        return false;
    note(reader, address, length + 1);
    return true;
}
