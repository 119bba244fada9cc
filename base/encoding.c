#include "base/encoding.h"

#include "base/text.h"

#include <iconv.h>
#include <nettle/sha2.h>
#include <openssl/evp.h>

bool text_decode(struct buffer *contents, size_t *bad_line)
{
    /* 0xfe and 0xff never occur in UTF-8, and begin the mark by which UTF-16 declares itself. */
    iconv_t converter = iconv_open("UTF-8", (uint8_t)*buffer_text(contents) >= 0xfe ? "UTF-16" : "UTF-8");
    size_t in_left = contents->size, out_left = 2 * in_left;
    GUARD(free) char *text = must_allocate(out_left + 1, 1);
    char *in = contents->data, *out = text;
    if ((intptr_t)converter != -1) {
        iconv(converter, &in, &in_left, &out, &out_left);
        iconv_close(converter);
    }
    *bad_line = 1;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        ++*bad_line;
    contents->limit = MAX(contents->limit, (size_t)(out - text));
    buffer_truncate(contents, 0);
    buffer_append_text(contents, text_skip_bom(text));
    return !in_left && text + strlen(text) == out;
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

/* With Nettle, since loading libcrypto would be a quarter of the wait for one core. */
char *sha256_hex(const void *bytes, size_t size, char out[SHA256_TEXT_SIZE])
{
    uint8_t digest[SHA256_DIGEST_SIZE] = {0};
    struct sha256_ctx state;
    sha256_init(&state);
    sha256_update(&state, size, bytes ?: "");
    sha256_digest(&state, sizeof digest, digest);
    return hex_encode(digest, sizeof digest, out);
}
