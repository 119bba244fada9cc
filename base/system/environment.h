/* Settings that come from the environment. */
#pragma once

#include "base/arena.h"

/* The first of some environment variables, ended by NULL, that is set and not empty; without white space
 * around it. */
__attribute__((sentinel)) const char *setting(struct arena *arena, const char *name, ...);
