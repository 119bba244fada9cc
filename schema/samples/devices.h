/* A node has a network interface for each pod or guest, under a name that is never used again. Neither the
 * agent nor an import keeps the series of these. */
#pragma once

#include "base/arena.h"

/* False for NULL. */
bool device_is_guest_end(const char *name);
/* A regular expression that matches the whole of such names. */
const char *guest_ends_expression(struct arena *arena);
