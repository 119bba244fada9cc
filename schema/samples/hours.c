#include "schema/samples/hours.h"

#include "schema/history/block.h"
#include "schema/history/rates.h"

#define FRESH_FOR (15 * MINUTE)
enum { FRESH_MOST_SAMPLES = 256, FRESH_MOST_POINTS = 100000 };

bool host_open(struct sampled_host *host, struct error *error)
{
    struct store *store = host->table->store;
    int64_t *const columns[] = {&host->number,      &host->first,      &host->last,
                                &host->fresh_first, &host->fresh_last, &host->fresh_samples,
                                &host->fresh_points};
    struct query query = samples_query(store, "host", host->name);
    bool found = query_next(&query);
    for (size_t i = 0; found && i < COUNT_OF(columns); i++)
        *columns[i] = column_integer(&query, (int)i);
    if (!query_finish(&query, error))
        return false;
    if (found)
        return true;
    return query_insert(samples_query(store, "add_host", host->name), &host->number, error);
}

static bool host_save(const struct sampled_host *host, struct error *error)
{
    struct query query =
        samples_query(host->table->store, "save_host", host->first, host->last, host->fresh_first,
                      host->fresh_last, host->fresh_samples, host->fresh_points, host->number);
    return query_finish(&query, error);
}

static int64_t first_time(const struct history *history)
{
    return history->moments.items[0].time;
}

static int64_t last_time(const struct history *history)
{
    return history->moments.items[history->moments.count - 1].time;
}

/* Binds the history as the query's last parameter, and runs it. */
static bool finish_with_block(struct query *query, const struct history *history, struct error *error)
{
    GUARD(buffer_release) struct buffer block = {.limit = BLOCK_MOST_BYTES};
    block_write(history, &block);
    bind_blob(query, block.overflowed ? NULL : block.data, block.size);
    return query_finish(query, error);
}

static bool write_hour(const struct sampled_host *host, const struct history *history, struct error *error)
{
    struct store *store = host->table->store;
    int64_t hour = first_time(history) / HOUR;
    struct query query = samples_query(store, "put_hour", host->number, hour, (int64_t)history->moments.count,
                                       (int64_t)history_points(history), last_time(history));
    if (!finish_with_block(&query, history, error))
        return false;
    GUARD(history_release) struct history outline = {0};
    history_outline(history, &outline);
    query = samples_query(store, "put_outline", host->number, hour);
    return finish_with_block(&query, &outline, error) && errors_record(host, history, error) &&
           store_mark_changed(store, error);
}

static bool read_hour(const struct sampled_host *host, int64_t hour, struct history *history,
                      struct error *error)
{
    return history_load(host->table, &(struct history_request){host->name, hour * HOUR, (hour + 1) * HOUR},
                        history, error);
}

bool host_flush(struct sampled_host *host, struct error *error)
{
    if (!host->fresh_samples)
        return true;
    for (int64_t hour = host->fresh_first / HOUR; hour <= host->fresh_last / HOUR; hour++) {
        GUARD(history_release) struct history history = {0};
        if (!read_hour(host, hour, &history, error) ||
            (history.moments.count && !write_hour(host, &history, error)))
            return false;
    }
    host->fresh_first = host->fresh_last = host->fresh_samples = host->fresh_points = 0;
    struct query query = samples_query(host->table->store, "clear_fresh", host->number);
    return query_finish(&query, error) && host_save(host, error);
}

static bool fits_an_hour(int64_t samples, int64_t points)
{
    return samples <= HOUR_MOST_SAMPLES && points <= HOUR_MOST_VALUES;
}

static bool merge(struct sampled_host *host, const struct history *added, struct sample_counts *counts,
                  struct error *error)
{
    GUARD(history_release) struct history history = {0};
    if (!host_flush(host, error) || !read_hour(host, first_time(added) / HOUR, &history, error))
        return false;
    size_t before = history.moments.count;
    FOR_EACH (moment, &added->moments)
        history_add_moment(&history, *moment);
    FOR_EACH (track, &added->tracks) {
        struct track *whole = history_track(&history, (*track)->series);
        FOR_EACH (point, &(*track)->points)
            *vector_add(&whole->points) = (struct point){before + point->moment, point->value};
    }
    history_settle(&history);
    if (!fits_an_hour((int64_t)history.moments.count, (int64_t)history_points(&history))) {
        counts->over_rate += (int64_t)added->moments.count;
        return true;
    }
    counts->added += (int64_t)(history.moments.count - before);
    counts->repeated += (int64_t)(added->moments.count - (history.moments.count - before));
    return write_hour(host, &history, error);
}

/* Whether the history follows all that its hour holds, and leaves room in it. */
static bool can_wait(const struct sampled_host *host, const struct history *history, bool *can,
                     struct error *error)
{
    int64_t samples = host->fresh_samples + (int64_t)history->moments.count;
    int64_t points = host->fresh_points + (int64_t)history_points(history);
    *can = first_time(history) > host->fresh_last && samples <= FRESH_MOST_SAMPLES &&
           points <= FRESH_MOST_POINTS &&
           last_time(history) - (host->fresh_samples ? host->fresh_first : first_time(history)) < FRESH_FOR;
    struct query query = samples_query(host->table->store, "hour", host->number, first_time(history) / HOUR);
    if (query_next(&query))
        *can = *can && column_maybe(&query, 0).known && first_time(history) > column_integer(&query, 0) &&
               fits_an_hour(samples + column_integer(&query, 1), points + column_integer(&query, 2));
    return query_finish(&query, error);
}

static bool append(struct sampled_host *host, const struct history *history, struct error *error)
{
    host->fresh_first = host->fresh_samples ? host->fresh_first : first_time(history);
    host->fresh_last = last_time(history);
    host->fresh_samples += (int64_t)history->moments.count;
    host->fresh_points += (int64_t)history_points(history);
    struct query query = samples_query(host->table->store, "add_fresh", host->number);
    return finish_with_block(&query, history, error);
}

bool host_add(struct sampled_host *host, const struct history *history, struct sample_counts *counts,
              struct error *error)
{
    bool waits, urgent;
    host->first = host->first ? MIN(host->first, first_time(history)) : first_time(history);
    host->last = MAX(host->last, last_time(history));
    if (!errors_are_new(host, history, &urgent, error) || !can_wait(host, history, &waits, error))
        return false;
    if (!waits && host->fresh_samples &&
        (!host_flush(host, error) || !can_wait(host, history, &waits, error)))
        return false;
    if (urgent || !waits)
        return merge(host, history, counts, error) && host_save(host, error);
    counts->added += (int64_t)history->moments.count;
    return append(host, history, error) && host_save(host, error);
}
