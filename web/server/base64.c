#include "web/server/base64.h"

#include "base/text.h"

#include <openssl/evp.h>

char *base64_decode(struct arena *arena, const char *text, size_t *size)
{
    size_t length = strlen(text);
    char *bytes = arena_allocate(arena, length / 4 + 1, 3);
    int made = length % 4 ? -1 : EVP_DecodeBlock((uint8_t *)bytes, (const uint8_t *)text, (int)length);
    *size = made < 3 ? 0 : made - text_ends_with(text, "=") - text_ends_with(text, "==");
    return made < 0 ? NULL : bytes;
}
