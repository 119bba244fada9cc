#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <unistr.h>

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = text ? strlen(text) : 0, tail = strlen(suffix);
    return text && length >= tail && !strcmp(text + length - tail, suffix);
}

bool text_among(const char *text, const char *const *list)
{
    for (; text && *list; list++)
        if (!strcmp(text, *list))
            return true;
    return false;
}

bool text_list_has(const text_list *list, const char *text)
{
    FOR_EACH (item, list)
        if (text_equal(*item, text))
            return true;
    return false;
}

char *text_lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

const char *text_skip_bom(const char *text)
{
    return text_starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_without_deleted(char *path)
{
    static const char DELETED[] = " (deleted)";
    if (text_ends_with(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    return path;
}

bool text_to_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (errno || end == text || *end || isspace((unsigned char)*text))
        return false;
    *value = parsed;
    return true;
}

/* A record has dozens of addresses, and strtoull takes several times as long. */
bool text_to_address(const char *text, uint64_t *value)
{
    if (text[0] != '0' || (text[1] != 'x' && text[1] != 'X'))
        return false;
    uint64_t address = 0;
    size_t count = 0;
    for (const char *digit = text + 2; isxdigit((unsigned char)*digit); digit++, count++)
        address = address << 4 | (uint64_t)((*digit & 15) + (*digit > '9') * 9);
    if (count < 1 || count > 16 || text[2 + count])
        return false;
    *value = address;
    return true;
}

char *address_to_text(uint64_t value, char out[ADDRESS_TEXT_SIZE])
{
    int digits = value ? (67 - __builtin_clzll(value)) / 4 : 1;
    out[0] = '0';
    out[1] = 'x';
    out[2 + digits] = '\0';
    for (; digits > 0; digits--, value >>= 4)
        out[1 + digits] = HEX_DIGITS[value & 15];
    return out;
}

char *hex_encode(const void *bytes, size_t size, char *out)
{
    const uint8_t *in = bytes;
    for (size_t i = 0; i < size; i++) {
        out[2 * i] = HEX_DIGITS[in[i] >> 4];
        out[2 * i + 1] = HEX_DIGITS[in[i] & 15];
    }
    out[2 * size] = '\0';
    return out;
}

size_t utf8_character(const char *text, size_t left, uint32_t *code_point)
{
    int length = left ? u8_mbtoucr(code_point, (const uint8_t *)text, left) : 0;
    return (size_t)MAX(length, 0);
}

/* libunistring takes a byte at a time, and most text is ASCII throughout. */
const char *utf8_fault(const char *text, size_t size)
{
    size_t ascii = 0;
    for (uint64_t word; ascii + sizeof word <= size; ascii += sizeof word) {
        memcpy(&word, text + ascii, sizeof word);
        if (word & 0x8080808080808080)
            break;
    }
    return (const char *)u8_check((const uint8_t *)text + ascii, size - ascii);
}

char *utf8_copy(struct arena *arena, const char *text, size_t length)
{
    length = strnlen(text, length);
    char *copy = arena_copy_span(arena, text, length);
    const char *end = copy + length;
    for (char *at = copy; (at = (char *)utf8_fault(at, (size_t)(end - at)));)
        *at = '?';
    return copy;
}

const char *text_replaced(struct arena *arena, const char *text, const char *name, const char *value)
{
    for (const char *at; (at = strstr(text, name));)
        text = arena_format(arena, "%.*s%s%s", (int)(at - text), text, value, at + strlen(name));
    return text;
}
