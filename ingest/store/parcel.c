#include "ingest/store/parcel.h"

#include "base/text.h"
#include "ingest/sidecar.h"
#include "ingest/store/ledger.h"
#include "ingest/store/specimens.h"
#include "schema/query.h"

#include <inttypes.h>

/* The host under which the crash is stored, if that is another than the record's; else NULL. */
static bool find_other_host(struct store *store, const struct record *record, char **host,
                            struct error *error)
{
    if (!record->host)
        return true;
    struct query query =
        query_start(store, ingest_assets, "store/parcel.sql:other_host", record->id, record->host);
    *host = query_next(&query) ? must_copy(column_text(&query, 0)) : NULL;
    return query_finish(&query, error);
}

static bool store_finding(const struct parcel_target *target, const struct finding *finding,
                          enum put_mode mode, struct error *error)
{
    struct stored_finding stored = {finding, .quota_full = true};
    GUARD(free) char *other_host = NULL;
    if (!find_other_host(target->store, finding->record, &other_host, error) ||
        !classifier_put(target->classifier, finding->record, mode, &stored.put, error))
        return false;
    if (!text_equal(other_host, finding->record->host))
        stored.former_host = other_host;
    if (target->keeps_specimens &&
        !specimen_offer(target->store, finding, &stored.put, &stored.quota_full, error))
        return false;
    return target->stored(target->context, &stored, error);
}

/* Uploads share names, so one without a stamp goes into the ledger under its contents too, and only if it
 * fails or has failed. Nothing but the same bytes, read at last, then clears a failure. */
static bool note_input(struct store *store, const struct parcel *parcel, struct error *error)
{
    const struct result *result = parcel->result;
    if (parcel->stamp.known)
        return ledger_note(store, result->input->source, result, parcel->stamp.value, parcel->left_out,
                           error);
    if (!result->failures.count && !parcel->contents)
        return true;
    uint64_t contents = parcel->contents ?: stamp_text(0, result->failures.items->reason);
    GUARD(free) char *key = must_format("%s#%016" PRIx64, result->input->source, contents);
    struct ledger_entry earlier = {0};
    if (!ledger_find(store, key, &earlier, error))
        return false;
    return (!result->failures.count && !earlier.failed_at.known) ||
           ledger_note(store, key, result, 0, parcel->left_out, error);
}

bool parcel_store(const struct parcel_target *target, struct parcel *parcel, struct error *error)
{
    const struct result *result = parcel->result;
    FOR_EACH (finding, &result->findings) {
        struct maybe time = finding->record->time;
        if (parcel->since.known && time.known && time.value < parcel->since.value)
            parcel->left_out = known(MAX(parcel->left_out.value, time.value));
        else if (!store_finding(target, finding, parcel->backfill ? PUT_BACKFILL : PUT_MERGE, error))
            return false;
    }
    bool has_crashes = result->findings.count && !parcel->left_out.known;
    if (has_crashes && !sidecar_store_samples(target->store, result->input, error))
        return false;
    return note_input(target->store, parcel, error);
}
