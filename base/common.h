/* What every file needs: scope guards, allocation, small macros. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define UNUSED __attribute__((unused))
#define MUST_CHECK __attribute__((warn_unused_result))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#undef MIN
#undef MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

/* Scope guards. After `DEFINE_GUARD(struct image *, image_free)`, a variable declared as
 * `GUARD(image_free) struct image *image = ...` is released when it leaves scope, unless NULL. */
#define GUARD(release) __attribute__((unused, cleanup(release##_guard)))
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define DEFINE_GUARD(type, release)                                        \
    __attribute__((unused)) static inline void release##_guard(type *held) \
    {                                                                      \
        if (*held)                                                         \
            release(*held);                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* Moves a pointer out of a guarded variable. */
#define TAKE(pointer)                           \
    ({                                          \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL;                       \
        taken_;                                 \
    })

static inline void free_guard(void *held)
{
    free(*(void **)held);
}
DEFINE_GUARD(FILE *, fclose)
DEFINE_GUARD(DIR *, closedir)
/* For descriptors; a negative one is none. */
void close_guard(const int *fd);

/* Sizes are bounded before they get here, so running out of memory is not an input error: these end the
 * process with status EXIT_OUT_OF_MEMORY. must_allocate gives zeroed memory. */
enum { EXIT_OUT_OF_MEMORY = 71 };
__attribute__((returns_nonnull)) void *must_allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *must_resize(void *memory, size_t count, size_t size);
/* NULL for NULL. */
char *must_copy(const char *text);
__attribute__((returns_nonnull)) char *must_format(const char *format, ...) PRINTF_LIKE(1, 2);
#define NEW(type) ((type *)must_allocate(1, sizeof(type)))
