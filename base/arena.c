#include "base/arena.h"

/* Many arenas hold only a few strings, and malloc is quickest up to a kibibyte. */
enum { FIRST_BLOCK_BYTES = 1000, BLOCK_BYTES = 8192, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *older;
    size_t size, used;
    char bytes[];
};

static void *reserve(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    struct arena_block *block = arena->newest;
    if (!block || block->size - block->used < size) {
        size_t capacity = MAX(size, block ? BLOCK_BYTES : FIRST_BLOCK_BYTES);
        block = must_resize(NULL, 1, sizeof *block + capacity);
        *block = (struct arena_block){.older = arena->newest, .size = capacity};
        arena->newest = block;
        arena->bytes += capacity;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
        abort();
    return memset(reserve(arena, total), 0, total);
}

char *arena_copy_span(struct arena *arena, const void *bytes, size_t length)
{
    char *copy = reserve(arena, length + 1);
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *arena_copy(struct arena *arena, const char *text)
{
    return text ? arena_copy_span(arena, text, strlen(text)) : NULL;
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    char small[256];
    va_list first;
    va_copy(first, arguments);
    int printed = vsnprintf(small, sizeof small, format, first);
    va_end(first);
    size_t length = (size_t)MAX(printed, 0);
    if (length < sizeof small)
        return arena_copy_span(arena, small, length);

    char *text = reserve(arena, length + 1);
    vsnprintf(text, length + 1, format, arguments);
    return text;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_release(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->bytes = 0;
}
