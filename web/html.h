/* The one function that writes HTML. */
#pragma once

#include "base/buffer.h"

/* As printf, with a literal format, which is the markup. Every %s is text: it is escaped, so that it is safe
 * between tags and in a quoted attribute. Control characters and direction overrides become visible escapes,
 * NULL is empty, and a precision cuts at a whole character and adds an ellipsis. The compiler checks the
 * format. */
void html(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* The exception: markup that is part of the program. */
void html_trusted(struct buffer *out, const char *markup);
