#include "ingest/queue/outbox.h"

#include "base/text.h"
#include "ingest/client/records.h"
#include "ingest/sidecar.h"
#include "ingest/symbols/wants.h"

#include <inttypes.h>

enum { BATCH_CRASHES = 128 };
#define BATCH_BYTES (8 * MIB)
#define BATCH_WAIT (SECOND / 20)

/* As `ingest --since` does, it gives the time of the newest crash that it has dropped. */
static struct maybe drop_old(struct result *result, struct maybe since)
{
    struct maybe left_out = {0};
    size_t kept = 0;
    FOR_EACH (finding, &result->findings) {
        struct maybe time = finding->record->time;
        if (since.known && time.known && time.value < since.value) {
            left_out = known(MAX(left_out.value, time.value));
            record_free(finding->record);
        } else {
            result->findings.items[kept++] = *finding;
        }
    }
    result->findings.count = kept;
    return left_out;
}

static json_t *details_of(const struct ticket *ticket, uint64_t stamp, struct maybe left_out)
{
    GUARD(arena_release) struct arena arena = {0};
    char left[TIME_TEXT_SIZE], modified[TIME_TEXT_SIZE];
    return json_pack("{ss ss* ss* ss*}", "stamp", arena_format(&arena, "%016" PRIx64, stamp), "left_out",
                     left_out.known ? time_to_text(left_out.value, left) : NULL, "listed_in",
                     ticket->listed_in, "modified",
                     ticket->entry.modified ? time_to_text(ticket->entry.modified, modified) : NULL);
}

void outbox_add(struct outbox *outbox, struct lease *lease, const struct ticket *ticket,
                struct result *result)
{
    if (lease)
        tally_result(outbox->tally, outbox->options, result);
    struct maybe left_out = drop_old(result, ticket->since);
    bool lacked_symbols = false;
    FOR_EACH (finding, &result->findings) {
        if (ticket->no_specimens)
            finding->specimen = (struct block){0};
        lacked_symbols |= record_lacks_lines(finding->record);
        outbox->bytes += finding->specimen.size;
    }
    struct reading_options scratch;
    struct selection selection = ticket_selection(ticket, outbox->options, &scratch);
    uint64_t stamp = selection_stamp(&selection, result->input->stamp, lacked_symbols);
    outbox->tally->too_old += left_out.known;
    outbox->lacked_symbols |= lacked_symbols;
    outbox->crashes += MAX(result->findings.count, 1);
    if (!outbox->parcels.count)
        outbox->oldest = time_monotonic();
    *vector_add(&outbox->parcels) =
        (struct outbox_parcel){lease, result, details_of(ticket, stamp, left_out)};
}

bool outbox_is_due(const struct outbox *outbox)
{
    return outbox->parcels.count && (outbox->crashes >= BATCH_CRASHES || outbox->bytes >= BATCH_BYTES ||
                                     time_monotonic() - outbox->oldest >= BATCH_WAIT);
}

/* The service's answers are in the order of what was sent. */
struct request_body {
    struct buffer items;
    VECTOR(const struct finding *) findings;
    size_t bytes;
};

static void request_body_release_guard(struct request_body *body)
{
    buffer_release(&body->items);
    vector_release(&body->findings);
}

/* The service may have had what this worker lacked. It also lists the debug info of system libraries, which
 * few have and names do not need. */
static bool still_lacks_names(const struct record *record, const json_t *crash)
{
    const json_t *missing = json_object_get(crash, "missing_symbols");
    FOR_EACH_ITEM (each, missing) {
        if (text_equal(json_member_text(each, "missing"), "binary") ||
            text_equal(json_member_text(each, "module"), record->program))
            return record_lacks_names(record);
    }
    return false;
}

static void count_answer(struct outbox *outbox, const struct finding *finding, const json_t *crash)
{
    struct ingest_tally *tally = outbox->tally;
    const char *outcome = json_member_text(crash, "outcome");
    tally->added += text_equal(outcome, "added");
    tally->improved += text_equal(outcome, "improved");
    tally->unchanged += text_equal(outcome, "unchanged");
    tally->deleted += text_equal(outcome, "deleted");
    tally->new_clusters += json_is_true(json_object_get(crash, "new_cluster"));
    tally->lacking_symbols += still_lacks_names(finding->record, crash);
    if (json_is_true(json_object_get(crash, "sated")))
        pipeline_note_full_quota(outbox->pipeline, finding->quota_key);
}

/* The answer leaves out the crashes that were refused. The others are then sent again, and only their first
 * outcome counts. */
static void count_answers(struct outbox *outbox, const struct request_body *body, const json_t *crashes)
{
    size_t next = 0;
    FOR_EACH (finding, &body->findings) {
        const json_t *crash = json_array_get(crashes, next);
        if (!text_equal(json_member_text(crash, "id"), (*finding)->record->id))
            continue;
        next++;
        struct map_entry *counted = map_add(&outbox->counted, finding, sizeof *finding);
        if (!counted->value)
            count_answer(outbox, *finding, crash);
        counted->value = outbox;
    }
}

static enum link_outcome post(struct outbox *outbox, struct request_body *body, struct error *error)
{
    GUARD(json_decref) json_t *answer = NULL;
    struct client_request request = items_request("/api/v1/records", &body->items);
    enum link_outcome outcome = link_post(outbox->link, request, &answer, error);
    if (outcome != LINK_DONE)
        return outcome;
    if (!records_answer_check(outbox->link->client, answer, error))
        return LINK_BROKEN;
    count_answers(outbox, body, json_object_get(answer, "crashes"));
    const char *refusal = records_answer_refusal(answer);
    if (refusal)
        return error_set(error, "%s", refusal), LINK_REFUSED;
    buffer_truncate(&body->items, 0);
    body->findings.count = body->bytes = 0;
    return LINK_DONE;
}

/* Each crash of an archive is an item of its own, so that they can go in as many requests as they need. The
 * stamp goes with the last, so that the archive counts as read only when all are stored. */
static void add_item(struct request_body *body, const struct outbox_parcel *parcel, size_t index)
{
    struct result part = *parcel->result;
    bool last = index + 1 >= part.findings.count;
    if (part.findings.count) {
        part.findings.items += index;
        part.findings.count = 1;
        *vector_add(&body->findings) = part.findings.items;
        body->bytes += part.findings.items->specimen.size;
    }
    if (!last)
        part.failures.count = 0;
    GUARD(json_decref) json_t *details = json_copy(parcel->details);
    if (!last)
        json_object_del(details, "stamp");
    items_add_result(&body->items, &part, details);
}

static enum link_outcome send_parcels(struct outbox *outbox, size_t first, size_t end, struct error *error)
{
    GUARD(request_body_release) struct request_body body = {NO_ITEMS};
    for (size_t at = first; at < end; at++) {
        const struct outbox_parcel *parcel = &outbox->parcels.items[at];
        for (size_t i = 0; i < MAX(parcel->result->findings.count, 1); i++) {
            add_item(&body, parcel, i);
            bool full = body.findings.count >= 2 * (size_t)BATCH_CRASHES || body.bytes >= 2 * BATCH_BYTES;
            enum link_outcome outcome = full ? post(outbox, &body, error) : LINK_DONE;
            if (outcome != LINK_DONE)
                return outcome;
        }
    }
    return body.items.size ? post(outbox, &body, error) : LINK_DONE;
}

static enum link_outcome send_alone(struct outbox *outbox, size_t index, struct error *error)
{
    const struct outbox_parcel *parcel = &outbox->parcels.items[index];
    enum link_outcome outcome = send_parcels(outbox, index, index + 1, error);
    if (outcome != LINK_REFUSED)
        return outcome;
    error_prefix(error, "the service refuses what was read from it");
    result_clear(parcel->result);
    result_add_failure(parcel->result, parcel->result->input->source, error->message, false);
    tally_failures(outbox->tally, outbox->options, &parcel->result->failures);
    /* If even that is refused, this worker's log is all that is left of it. */
    return send_parcels(outbox, index, index + 1, error) == LINK_BROKEN ? LINK_BROKEN : LINK_DONE;
}

/* Those that `capture` left in the sidecars. One that is refused must not cost its crash. */
static bool send_samples(struct outbox *outbox, struct error *error)
{
    GUARD(buffer_release) struct buffer lines = {.limit = 4 * BATCH_BYTES};
    for (size_t i = 0; i < outbox->parcels.count; i++) {
        const struct result *result = outbox->parcels.items[i].result;
        if (result->findings.count)
            sidecar_append_samples(result->input, &lines);
        if (!lines.size || (lines.size < BATCH_BYTES && i + 1 < outbox->parcels.count))
            continue;
        if (link_post(outbox->link, samples_request(&lines), NULL, error) == LINK_BROKEN)
            return false;
        buffer_truncate(&lines, 0);
    }
    return true;
}

bool outbox_flush(struct outbox *outbox, struct error *error)
{
    if (!send_samples(outbox, error))
        return false;
    enum link_outcome outcome = send_parcels(outbox, 0, outbox->parcels.count, error);
    for (size_t i = 0; outcome == LINK_REFUSED && i < outbox->parcels.count; i++)
        if (send_alone(outbox, i, error) == LINK_BROKEN)
            outcome = LINK_BROKEN;
    if (outcome == LINK_BROKEN)
        return false;
    FOR_EACH (parcel, &outbox->parcels)
        if (parcel->lease)
            consumer_acknowledge(outbox->consumer, parcel->lease);
    outbox_release(outbox);
    return true;
}

void outbox_release(struct outbox *outbox)
{
    FOR_EACH (parcel, &outbox->parcels) {
        result_free(parcel->result);
        json_decref(parcel->details);
    }
    vector_release(&outbox->parcels);
    map_release(&outbox->counted);
    outbox->crashes = outbox->bytes = 0;
}
