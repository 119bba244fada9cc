/* Where the agent's samples go: into a database, or into a spool and from there to the service. */
#pragma once

#include "ingest/client/client.h"
#include "schema/samples/sample.h"

struct outlet {
    /* A sample that cannot be put is lost only if the outlet has no room to keep it for the next call. */
    bool (*put)(struct outlet *outlet, const struct sample *sample, struct error *error);
    /* Sends some of what waits, and says whether there is more. NULL if there is nowhere to send. `put` may
     * be called from the client's tick meanwhile. */
    bool (*send)(struct outlet *outlet, bool *more, struct error *error);
    void (*release)(struct outlet *outlet);
};

struct outlet *outlet_to_database(const char *path, struct error *error);
/* `client` may be NULL, and must outlive the outlet. `warn` hears of samples that are dropped. */
struct outlet *outlet_to_spool(const char *folder, uint64_t limit, struct client *client,
                               void (*warn)(const char *message), struct error *error);

static inline void outlet_free(struct outlet *outlet)
{
    outlet->release(outlet);
    free(outlet);
}
DEFINE_GUARD(struct outlet *, outlet_free)
