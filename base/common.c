#include "base/common.h"

#include <stdarg.h>
#include <unistd.h>

enum { SMALL_BYTES = 1024 };

void close_guard(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static void *checked(void *memory)
{
    if (!memory) {
        fputs("epicore: out of memory\n", stderr);
        _exit(EXIT_OUT_OF_MEMORY);
    }
    return memory;
}

void *must_allocate(size_t count, size_t size)
{
    /* glibc's calloc passes over the thread's cache of small blocks. */
    if (count <= SMALL_BYTES && size <= SMALL_BYTES && count * size <= SMALL_BYTES)
        return memset(must_resize(NULL, count, size), 0, count * size);
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *must_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

char *must_copy(const char *text)
{
    return text ? checked(strdup(text)) : NULL;
}

char *must_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}
