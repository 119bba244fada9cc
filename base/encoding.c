#include "base/encoding.h"

#include "base/text.h"

#include <iconv.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

/* Keeps what comes before an ill-formed character. */
static bool convert_utf16(struct buffer *contents)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    size_t in_left = contents->size, out_left = in_left / 2 * 3;
    struct buffer converted = {.limit = MAX(contents->limit, out_left)};
    char *in = contents->data, *out = buffer_extend(&converted, out_left);
    bool whole = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    buffer_truncate(&converted, converted.size - out_left);
    buffer_release(contents);
    *contents = converted;
    return whole;
}

bool text_decode(struct buffer *contents, size_t *bad_line)
{
    const char *text = buffer_text(contents);
    bool is_utf16 = text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff");
    bool whole = !is_utf16 || convert_utf16(contents);
    size_t mark = (size_t)(text_skip_bom(buffer_text(contents)) - buffer_text(contents));
    if (mark) {
        memmove(contents->data, contents->data + mark, contents->size - mark);
        buffer_truncate(contents, contents->size - mark);
    }
    size_t at = 0, line = 1, length;
    for (uint32_t character;
         (length = utf8_character(buffer_text(contents) + at, contents->size - at, &character)) && character;
         at += length)
        line += character == '\n';
    if (whole && at == contents->size)
        return true;
    *bad_line = line;
    return false;
}

char *base64_from_bytes(struct arena *arena, const void *bytes, size_t size)
{
    char *text = arena_allocate(arena, size / 3 + 2, 4);
    EVP_EncodeBlock((uint8_t *)text, bytes, (int)size);
    return text;
}

/* libcrypto skips white space at the ends, takes '=' anywhere, and counts the padding as bytes. */
char *base64_to_bytes(struct arena *arena, const char *text, size_t *size)
{
    size_t digits = strspn(text, ASCII_LETTERS DECIMAL_DIGITS "+/"), padding = strspn(text + digits, "=");
    size_t length = digits + padding;
    if (text[length] || length % 4 || padding > 2 || length > GIB)
        return NULL;
    char *bytes = arena_allocate(arena, length / 4 + 1, 3);
    if (EVP_DecodeBlock((uint8_t *)bytes, (const uint8_t *)text, (int)length) < 0)
        return NULL;
    *size = length / 4 * 3 - padding;
    bytes[*size] = '\0';
    return bytes;
}

char *sha256_hex(const void *bytes, size_t size, char out[SHA256_TEXT_SIZE])
{
    uint8_t digest[SHA256_DIGEST_LENGTH] = {0};
    SHA256(bytes, size, digest);
    return hex_encode(digest, sizeof digest, out);
}
