#include "host/agent/outlet.h"

#include "host/agent/spool.h"
#include "ingest/client/records.h"

#include <inttypes.h>

/* The largest sample has a file to itself. */
#define MOST_LINE_BYTES (12 * MIB)

struct spooled {
    struct outlet outlet;
    struct sample_spool *spool;
    struct client *client;
    void (*warn)(const char *message);
    bool overflowing; /* and it has been said */
};

static bool put(struct outlet *outlet, const struct sample *sample, struct error *error)
{
    struct spooled *spooled = (struct spooled *)outlet;
    GUARD(buffer_release) struct buffer line = {.limit = MOST_LINE_BYTES};
    uint64_t dropped = sample_spool_files_dropped(spooled->spool);
    if (!sample_write(sample, &line))
        return failure(error, "a sample is larger than %" PRIu64 " MiB", MOST_LINE_BYTES / MIB);
    if (!sample_spool_append(spooled->spool, &line, error))
        return false;
    if (sample_spool_files_dropped(spooled->spool) > dropped && !spooled->overflowing) {
        spooled->warn("the spool is full, so its oldest samples are dropped; see --spool-limit");
        spooled->overflowing = true;
    }
    return true;
}

/* A file that the service will never take must not hold up the rest. */
static bool post(struct spooled *spooled, const struct buffer *lines, struct error *error)
{
    struct client_request request = samples_request(lines);
    GUARD(json_decref) json_t *answer = client_call(spooled->client, &request, error);
    if (answer)
        return json_is_integer(json_object_get(answer, "samples")) ||
               failure(error, "%s does not answer as an epicore service does", client_url(spooled->client));
    if (client_status(spooled->client) != 413 && client_status(spooled->client) != 422)
        return false;
    error_prefix(error, "a file of the spool is dropped");
    spooled->warn(error->message);
    return true;
}

static bool send_oldest(struct outlet *outlet, bool *more, struct error *error)
{
    struct spooled *spooled = (struct spooled *)outlet;
    GUARD(buffer_release) struct buffer lines = {.limit = MOST_LINE_BYTES};
    bool behind = sample_spool_has_backlog(spooled->spool);
    uint64_t number;
    if (!sample_spool_read_oldest(spooled->spool, &number, &lines, error)) {
        error_prefix(error, "a file of the spool is passed over");
        spooled->warn(error->message);
    }
    if (lines.size && !post(spooled, &lines, error))
        return failure_within(error, "samples wait in the spool");
    sample_spool_remove(spooled->spool, number);
    spooled->overflowing = false;
    *more = behind;
    return true;
}

static void release(struct outlet *outlet)
{
    sample_spool_close(((struct spooled *)outlet)->spool);
}

struct outlet *outlet_to_spool(const char *folder, uint64_t limit, struct client *client,
                               void (*warn)(const char *message), struct error *error)
{
    struct sample_spool *spool = sample_spool_open(folder, limit, error);
    if (!spool)
        return NULL;
    struct spooled *spooled = NEW(struct spooled);
    *spooled = (struct spooled){{put, client ? send_oldest : NULL, release}, spool, client, warn};
    return &spooled->outlet;
}
