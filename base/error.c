#include "base/error.h"

#include <errno.h>
#include <stdarg.h>

PRINTF_LIKE(3, 0)
static void compose(struct error *error, const char *cause, const char *format, va_list arguments)
{
    if (!error)
        return;
    struct error next;
    vsnprintf(next.message, sizeof next.message, format, arguments);
    size_t used = strlen(next.message);
    if (cause && used + 3 < sizeof next.message) {
        size_t length = strnlen(cause, sizeof next.message - used - 3);
        memcpy(next.message + used, ": ", 2);
        memcpy(next.message + used + 2, cause, length);
        next.message[used + 2 + length] = '\0';
    }
    *error = next;
}

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, NULL, format, arguments);
    va_end(arguments);
}

void error_set_errno(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, strerror(errno), format, arguments);
    va_end(arguments);
}

void error_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, error ? error->message : NULL, format, arguments);
    va_end(arguments);
}
