#include "base/error.h"

#include <errno.h>

static const char ELLIPSIS[] = "...", SEPARATOR[] = ": ";

/* Cuts a text that is longer than `most` bytes between UTF-8 characters, and marks the cut. */
static size_t shorten(char *text, size_t most)
{
    if (strlen(text) > most) {
        size_t kept = most - strlen(ELLIPSIS);
        while (kept && (text[kept] & 0xc0) == 0x80)
            kept--;
        memcpy(text + kept, ELLIPSIS, sizeof ELLIPSIS);
    }
    return strlen(text);
}

PRINTF_LIKE(3, 0)
static void compose(struct error *error, const char *cause, const char *format, va_list arguments)
{
    enum { MOST = sizeof error->message - 1, LEAST_CONTEXT = MOST / 3 };
    if (!error)
        return;
    char text[2 * sizeof error->message];
    vsnprintf(text, sizeof text, format, arguments);
    if (cause) {
        size_t used = shorten(text, MOST - MIN(strlen(SEPARATOR) + strlen(cause), MOST - LEAST_CONTEXT));
        snprintf(text + used, sizeof text - used, "%s%s", SEPARATOR, cause);
    }
    memcpy(error->message, text, shorten(text, MOST) + 1);
}

void error_vset(struct error *error, const char *format, va_list arguments)
{
    compose(error, NULL, format, arguments);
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
