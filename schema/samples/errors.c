/* Counts of hardware errors by the hour, kept apart from the blocks so that thinning spares them. */
#include "schema/history/rates.h"
#include "schema/samples/hours.h"

#include <math.h>

static bool counts_errors(const struct track *track)
{
    if (track->series->error_kind)
        FOR_EACH (point, &track->points)
            if (point->value > 0)
                return true;
    return false;
}

bool errors_are_new(const struct sampled_host *host, const struct history *history, bool *are_new,
                    struct error *error)
{
    *are_new = false;
    FOR_EACH (track, &history->tracks) {
        if (!counts_errors(*track))
            continue;
        struct query query = samples_query(host->table->store, "last_errors", host->number,
                                           (*track)->series->number, history->moments.items[0].time / HOUR);
        double last = query_next(&query) ? column_real(&query, 0) : 0;
        FOR_EACH (point, &(*track)->points)
            *are_new = *are_new || point->value != last;
        if (!query_finish(&query, error))
            return false;
    }
    return true;
}

bool errors_record(const struct sampled_host *host, const struct history *history, struct error *error)
{
    GUARD(vector_release) rate_list rates = {0};
    FOR_EACH (track, &history->tracks) {
        if (!counts_errors(*track))
            continue;
        rates_of(history, *track, &rates);
        double rise = 0;
        int64_t time = rates.items[0].end;
        FOR_EACH (rate, &rates)
            if (rate->level > 0) {
                time = rise ? time : rate->end;
                rise += round(rate->level * rate->seconds);
            }
        struct query query = samples_query(
            host->table->store, "put_errors", host->number, (*track)->series->number,
            history->moments.items[0].time / HOUR, (*track)->series->error_kind, time,
            (*track)->points.items[0].value, (*track)->points.items[rates.count - 1].value, rise);
        if (!query_finish(&query, error))
            return false;
    }
    return true;
}
