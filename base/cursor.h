/* Bounds-checked reading of little-endian bytes. A read past the end gives zero or NULL and sets `failed`
 * for good, so a parser checks once, at its end. */
#pragma once

#include "base/common.h"

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

/* The next `size` bytes, in place. */
static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || !cursor->at || size > cursor->left) {
        cursor->failed = true;
        cursor->left = 0;
        return NULL;
    }
    cursor->at += size;
    cursor->left -= size;
    return cursor->at - size;
}

/* Copies the next `size` bytes; zeros on failure. */
static inline bool cursor_read(struct cursor *cursor, void *out, size_t size)
{
    const void *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        memset(out, 0, size);
    return bytes != NULL;
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t cursor_integer(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor_read(cursor, &value, size);
    return value;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_integer(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* A NUL-terminated string, in place. */
static inline const char *cursor_text(struct cursor *cursor)
{
    const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;
    return cursor_take(cursor, end ? (uint64_t)(end - cursor->at) + 1 : UINT64_MAX);
}

/* The next `size` bytes as a cursor of their own. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
    const void *bytes = cursor_take(cursor, size);
    return bytes ? cursor_over(bytes, size) : (struct cursor){.failed = true};
}
