/* A growing run of bytes with a maximum. Declare one as `struct buffer b = {.limit = MIB}`.
 * An append that would pass the limit adds nothing and sets `overflowed`, so a writer checks once, at its
 * end. The bytes are always followed by a NUL. */
#pragma once

#include "base/common.h"

#include <stdarg.h>

struct buffer {
    char *data;
    size_t size, capacity, limit;
    bool overflowed;
};

/* Adds `size` unset bytes and gives their address, or NULL past the limit. */
void *buffer_extend(struct buffer *buffer, size_t size);

/* Inline, since keys and messages are built a few bytes at a time. */
static inline bool buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    size_t end = buffer->size + size;
    bool has_room =
        buffer->data && !buffer->overflowed && end >= size && end < buffer->capacity && end <= buffer->limit;
    char *room = has_room ? buffer->data + buffer->size : buffer_extend(buffer, size);
    if (has_room)
        buffer->data[buffer->size = end] = '\0';
    if (room && size)
        memcpy(room, bytes, size);
    return room != NULL;
}

static inline bool buffer_append_text(struct buffer *buffer, const char *text)
{
    return buffer_append(buffer, text, strlen(text));
}

bool buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
bool buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* As buffer_printf, after the separator unless the buffer is empty. */
void buffer_add_item(struct buffer *buffer, const char *separator, const char *format, ...) PRINTF_LIKE(3, 4);
/* Seven bits a byte, low bits first: what cursor_uleb reads. */
bool buffer_append_uleb(struct buffer *buffer, uint64_t value);

/* The contents as a string; "" when empty. */
const char *buffer_text(const struct buffer *buffer);
/* Keeps the first `size` bytes and forgets an overflow. */
void buffer_truncate(struct buffer *buffer, size_t size);
void buffer_release(struct buffer *buffer);
#define buffer_release_guard buffer_release
