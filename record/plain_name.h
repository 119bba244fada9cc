/* A function's name without what differs between instances of the same source code. */
#pragma once

#include "base/arena.h"

/* Drops template and generic arguments, ABI tags and Rust's hashes. Operators, lambdas and Rust's
 * `<Type as Trait>` stay. Gives `function` itself if there is nothing to drop. */
const char *plain_name(struct arena *arena, const char *function);
/* A copy of at most `most` bytes. A longer name is first made plain, since its end matters most. */
const char *name_within(struct arena *arena, const char *function, size_t most);
