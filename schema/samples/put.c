/* Sorts samples into the hours of their hosts. */
#include "base/text.h"
#include "schema/samples/hours.h"

static int by_host_then_time(const void *first, const void *second)
{
    const struct sample *a = *(const struct sample *const *)first, *b = *(const struct sample *const *)second;
    int order = strcmp(a->host, b->host);
    order = order ? order : COMPARE(a->time, b->time);
    return order ? order : COMPARE(a, b);
}

static bool add_sample(struct series_table *table, const struct sample *sample, struct history *history,
                       struct error *error)
{
    size_t moment = history_add_moment(
        history,
        (struct moment){sample->time, sample->monotonic.known ? sample->monotonic.value : NO_MONOTONIC,
                        sample->boot_id});
    FOR_EACH (metric, &sample->metrics) {
        const struct series *series = series_stored(table, metric->name, error);
        if (!series)
            return false;
        *vector_add(&history_track(history, series)->points) = (struct point){moment, metric->value};
    }
    return !sample->inventory || inventory_hear(table->store, sample, error);
}

/* Takes the samples of one host and hour. */
static bool put_hour(struct series_table *table, const struct sample *const *samples, size_t count,
                     struct sample_counts *counts, struct error *error)
{
    GUARD(history_release) struct history history = {0};
    for (size_t i = 0; i < count; i++)
        if (!add_sample(table, samples[i], &history, error))
            return false;
    history_settle(&history);
    counts->repeated += (int64_t)(count - history.moments.count);
    struct sampled_host host = {table, samples[0]->host};
    return host_open(&host, error) && host_add(&host, &history, counts, error);
}

bool samples_put(struct store *store, const struct sample *samples, size_t count,
                 struct sample_counts *counts, struct error *error)
{
    struct sample_counts ignored = {0};
    GUARD(free) const struct sample **sorted = must_allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        if (!sample_check(sorted[i] = &samples[i], error))
            return false;
    qsort(sorted, count, sizeof *sorted, by_host_then_time);
    bool takes_turns = !store_in_transaction(store);
    if (!store_begin(store, error))
        return false;
    GUARD(series_table_release) struct series_table table = {store};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->time / HOUR == sorted[first]->time / HOUR &&
               text_equal(sorted[end]->host, sorted[first]->host))
            end++;
        if (takes_turns && !store_take_turn(store, error))
            return false;
        if (!put_hour(&table, sorted + first, end - first, counts ? counts : &ignored, error))
            return false;
    }
    return true;
}
