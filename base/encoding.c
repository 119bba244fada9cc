#include "base/encoding.h"

#include "base/text.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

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
