/* The condition that a failed check names in its message. */
#pragma once

#include "base/arena.h"

enum { LONGEST_CONDITION = 200 };

struct assertion {
    const char *condition; /* as the source spells it, without the values that were printed; NULL if none */
    size_t length;         /* of the message up to the end of the condition and its closing words */
};

/* `message` may be NULL. */
struct assertion assertion_in(struct arena *arena, const char *message);

/* Whether it fails whenever it is reached, as assert(0) and assert(!"text") do. */
bool assertion_is_unconditional(const struct assertion *assertion);
