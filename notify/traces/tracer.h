/* Sends a span for each crash that is committed to the database while it runs. It has a thread and a
 * connection of its own, and the database is its queue: whoever stores crashes never waits for it, and an
 * outage of the collector loses nothing while the process lives. */
#pragma once

#include "schema/store.h"

struct tracer;

/* Call it outside a transaction. NULL if the environment names no collector, or, after a warning, if its
 * settings are faulty. `warn` is also called from the tracer's thread, once for each outage. */
struct tracer *tracer_start(struct store *store, void (*warn)(const char *message));
/* Sends what is left, for as long as the collector answers within half a second, and for five seconds at
 * most. Warns of the spans that were not delivered. */
void tracer_stop(struct tracer *tracer);
DEFINE_GUARD(struct tracer *, tracer_stop)
