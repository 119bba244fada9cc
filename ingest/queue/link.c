#include "ingest/queue/link.h"

#include "base/backoff.h"
#include "base/stop.h"
#include "base/text.h"
#include "epidemiology/words.h"

static void note_state(struct service_link *link, bool down, const struct error *error)
{
    if (down == link->down)
        return;
    GUARD(free)
    char *message = down ? must_format("%s; waiting for it", error->message)
                         : must_format("%s answers again", client_url(link->client));
    link->warn(message);
    link->down = down;
}

enum link_outcome link_post(struct service_link *link, struct client_request request, json_t **answer,
                            struct error *error)
{
    GUARD(json_decref) json_t *got = NULL;
    struct backoff backoff = BACKOFF_WATCHFUL;
    while (!(got = client_call(link->client, &request, error))) {
        long status = client_status(link->client);
        if (status == 400 || status == 413 || status == 422)
            return LINK_REFUSED;
        if (client_fault(link->client) != FAULT_TRANSIENT || stop_requested())
            return LINK_BROKEN;
        note_state(link, true, error);
        if (!backoff_sleep(&backoff, INT64_MAX))
            return LINK_BROKEN;
    }
    note_state(link, false, error);
    if (answer)
        *answer = TAKE(got);
    return LINK_DONE;
}

static struct ledger_entry entry_of(const json_t *input)
{
    return (struct ledger_entry){
        .present = json_is_object(input),
        .stamp = strtoull(json_member_text(input, "stamp") ?: "", NULL, 16),
        .left_out = time_at(input, "left_out"),
        .failed_at = time_at(input, "failed_at"),
        .transient = json_is_true(json_object_get(input, "transient")),
        .attempts = count_at(input, "attempts"),
    };
}

bool link_find(struct service_link *link, const char *const *sources, size_t count,
               struct ledger_entry *entries, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, json_string(utf8_copy(&arena, sources[i], RECORD_MOST_TEXT)));
    GUARD(json_decref) json_t *body = json_pack("{so}", "sources", names);
    GUARD(json_decref) json_t *answer = NULL;
    if (link_post(link, (struct client_request){.path = "/api/v1/inputs/find", .json = body}, &answer,
                  error) != LINK_DONE)
        return false;
    const json_t *inputs = json_object_get(answer, "inputs");
    if (!json_is_array(inputs) || json_array_size(inputs) != count)
        return failure(error, "%s: the answer lists no inputs; is this an epicore server?",
                       client_url(link->client));
    for (size_t i = 0; i < count; i++)
        entries[i] = entry_of(json_array_get(inputs, i));
    return true;
}
