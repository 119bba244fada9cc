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

static struct query about_track(struct query query, const struct sampled_host *host,
                                const struct history *history, const struct track *track)
{
    bind_integer(&query, host->number);
    bind_integer(&query, track->series->number);
    bind_integer(&query, history->moments.items[0].time / HOUR);
    return query;
}

bool errors_are_new(const struct sampled_host *host, const struct history *history, bool *are_new,
                    struct error *error)
{
    *are_new = false;
    FOR_EACH (track, &history->tracks) {
        if (!counts_errors(*track))
            continue;
        struct query query =
            about_track(samples_query(host->table->store, "last_errors"), host, history, *track);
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
        struct query query =
            about_track(samples_query(host->table->store, "put_errors"), host, history, *track);
        bind_text(&query, (*track)->series->error_kind);
        bind_integer(&query, time);
        bind_real(&query, (*track)->points.items[0].value);
        bind_real(&query, (*track)->points.items[rates.count - 1].value);
        bind_real(&query, rise);
        if (!query_finish(&query, error))
            return false;
    }
    return true;
}
