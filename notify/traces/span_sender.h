/* Sends a span for each crash that is committed to the database while it runs. It has a thread and a
 * connection of its own, and the database is its queue: whoever stores crashes never waits for it, and an
 * outage of the collector loses nothing while the process lives. */
#pragma once

#include "schema/store.h"

struct span_sender;

/* Call it outside a transaction. NULL if the environment names no collector, or, after a warning, if its
 * settings are faulty. `warn` is also called from the span sender's thread, once for each outage. */
struct span_sender *span_sender_start(struct store *store, void (*warn)(const char *message));
/* Sends what is left, for as long as the collector answers within half a second, and for five seconds at
 * most. Warns of the spans that were not delivered. */
void span_sender_stop(struct span_sender *span_sender);
DEFINE_GUARD(struct span_sender *, span_sender_stop)
