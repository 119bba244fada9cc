/* Why something failed, in words for the user. Library code fills one in; only cli/ prints it. */
#pragma once

#include "base/common.h"

#include <stdarg.h>

struct error {
    char message[768];
};

/* Sets the message. `error` may be NULL, and an argument may be the old message. A long one is cut between
 * characters. */
void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_vset(struct error *error, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
/* The same, followed by ": " and the text of errno. */
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "CONTEXT: " before the message. Where both do not fit, a long context gives way to the cause. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* For `return failure(error, "...");`. Macros, so that the static analyzer sees the false. */
#define failure(...) (error_set(__VA_ARGS__), error_false())
#define failure_errno(...) (error_set_errno(__VA_ARGS__), error_false())
#define failure_within(...) (error_prefix(__VA_ARGS__), error_false())
static inline bool error_false(void)
{
    return false;
}
