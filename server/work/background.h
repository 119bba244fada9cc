/* The work that no request waits for: the statistics, late symbols, the webhook, thinning samples,
 * watching sources, and watching the disk. Each has a thread and a connection of its own, and outlasts its
 * failures. */
#pragma once

#include "server/shared.h"

struct background *background_start(struct server *server, struct error *error);
/* Waits for each round that is under way. Takes NULL. */
void background_stop(struct background *background);
