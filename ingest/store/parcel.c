#include "ingest/store/parcel.h"

#include "ingest/sidecar.h"
#include "ingest/store/ledger.h"
#include "ingest/store/specimens.h"

static bool store_finding(const struct parcel_target *target, const struct finding *finding,
                          enum put_mode mode, struct error *error)
{
    struct stored_finding stored = {finding, .site_full = true};
    if (!classifier_put(target->classifier, finding->record, mode, &stored.put, error))
        return false;
    if (target->keeps_specimens &&
        !specimen_offer(target->store, finding, &stored.put, &stored.site_full, error))
        return false;
    return target->stored(target->context, &stored, error);
}

static bool note_input(struct store *store, const struct parcel *parcel, struct error *error)
{
    const struct result *result = parcel->result;
    struct ledger_entry earlier = {0};
    bool noted = parcel->stamp.known || result->failures.count;
    if (!noted && *result->input->source && !ledger_find(store, result->input->source, &earlier, error))
        return false;
    if (!noted && !earlier.failed_at.known)
        return true;
    return ledger_note(store, result, parcel->stamp.value, parcel->left_out, error);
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
