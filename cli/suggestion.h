/* The name that a mistyped word was probably meant to be. */
#pragma once

#include "base/common.h"

struct suggestion {
    const char *typed;
    const char *best; /* NULL while no name has been near enough */
    size_t edits;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
