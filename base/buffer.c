#include "base/buffer.h"

void *buffer_extend(struct buffer *buffer, size_t size)
{
    if (buffer->overflowed || size > buffer->limit - buffer->size) {
        buffer->overflowed = true;
        return NULL;
    }
    size_t needed = buffer->size + size + 1;
    if (needed > buffer->capacity || !buffer->data) {
        buffer->capacity = MAX(needed, MIN(MAX(2 * buffer->capacity, 256), buffer->limit));
        buffer->data = must_resize(buffer->data, buffer->capacity, 1);
    }
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

bool buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    char small[256];
    va_list first;
    va_copy(first, arguments);
    int length = vsnprintf(small, sizeof small, format, first);
    va_end(first);
    if (length < (int)sizeof small)
        return length >= 0 && buffer_append(buffer, small, (size_t)length);
    char *room = buffer_extend(buffer, (size_t)length);
    return room && vsnprintf(room, (size_t)length + 1, format, arguments) == length;
}

bool buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool fits = buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
    return fits;
}

void buffer_add_item(struct buffer *buffer, const char *separator, const char *format, ...)
{
    if (buffer->size)
        buffer_append_text(buffer, separator);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

bool buffer_append_uleb(struct buffer *buffer, uint64_t value)
{
    uint8_t bytes[10] = {(uint8_t)value};
    size_t count = 0;
    /* The usual case, in which a constant size spares the call of memcpy. */
    if (value < 0x80)
        return buffer_append(buffer, bytes, 1);
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (uint8_t)(value | 0x80);
    bytes[count++] = (uint8_t)value;
    return buffer_append(buffer, bytes, count);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    buffer->size = MIN(buffer->size, size);
    buffer->overflowed = false;
    if (buffer->data)
        buffer->data[buffer->size] = '\0';
}

void buffer_release(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){.limit = buffer->limit};
}
