/* The name by which a signature knows a function, whichever compiler, library and release built it. */
#pragma once

#include "base/arena.h"

/* The plain name (record/plain_name.h), without parameter lists and the inline namespaces that hold a
 * library's version. A lambda or closure gets the name of the function that defines it. The result may be
 * `function` itself. */
const char *source_name(struct arena *arena, const char *function);

/* The source name of the function `name`, with all its scopes, where `function` is that function or has one
 * of its lambdas among its template arguments. NULL otherwise. */
const char *whole_name_in(struct arena *arena, const char *function, const char *name);
