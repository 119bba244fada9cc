/* Many small allocations that are released together. A zeroed arena is empty and ready. */
#pragma once

#include "base/common.h"

#include <stdarg.h>

struct arena {
    struct arena_block *newest;
    size_t bytes; /* held from the system */
};

/* Zeroed, and aligned for any scalar. */
__attribute__((returns_nonnull)) void *arena_allocate(struct arena *arena, size_t count, size_t size);
/* NULL for NULL. */
char *arena_copy(struct arena *arena, const char *text);
/* `length` bytes, then a NUL. */
char *arena_copy_span(struct arena *arena, const void *bytes, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vformat(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void arena_release(struct arena *arena);
#define arena_release_guard arena_release
