#include "schema/history/around.h"

#include "base/text.h"
#include "schema/history/quantile.h"

#include <math.h>

/* A stretch counts if samples cover this much of it, and none lie much further apart than it is long. */
#define LEAST_COVER (3 * MINUTE)
#define WIDEST_STEP (11 * MINUTE)
enum { LEAST_STRETCHES = 19, SLOW_DISK_BYTES_PER_SECOND = 50000000 };

int64_t time_of_fault(int64_t time, const char *time_from, int64_t core_size)
{
    int64_t seconds = MIN(MAX(core_size, 0) / SLOW_DISK_BYTES_PER_SECOND, LEAD_UP / SECOND);
    return text_equal(time_from, ORIGIN_NAMES[ORIGIN_FILE_TIME]) ? time - seconds * SECOND : time;
}

bool surroundings_load(struct series_table *table, const char *host, const text_list *only,
                       struct surroundings *around, struct error *error)
{
    int64_t time = around->time;
    int64_t since = time - (around->brief ? STRETCH : LEAD_UP) - WIDEST_STEP;
    struct history_request near = {host, since, time + AFTERMATH, false, only, around->brief};
    struct history_request far = {host, time - USUAL_REACH, time + USUAL_REACH, true, only, around->brief};
    return history_load(table, &near, &around->near, error) &&
           (!around->near.tracks.count || history_load(table, &far, &around->far, error));
}

void surroundings_release(struct surroundings *around)
{
    history_release(&around->near);
    history_release(&around->far);
    vector_release(&around->rates);
    vector_release(&around->far_rates);
    vector_release(&around->stretches);
}

static struct level stretch_before(const rate_list *rates, size_t *next, int64_t end)
{
    struct level level = level_within(rates, next, end - STRETCH, end, WIDEST_STEP);
    return level.seconds * SECOND >= LEAST_COVER ? level : (struct level){NAN};
}

static void gather_stretches(struct surroundings *around, const struct track *track)
{
    bool varies = false;
    size_t next = 0;
    around->stretches.count = 0;
    if (!track)
        return;
    rates_of(&around->far, track, &around->far_rates);
    int64_t end = (around->time - USUAL_REACH) / STRETCH * STRETCH;
    for (end += 2 * STRETCH; end <= around->time + USUAL_REACH; end += STRETCH) {
        bool is_close = end > around->time - LEAD_UP && end - STRETCH < around->time + LEAD_UP;
        double level = is_close ? NAN : stretch_before(&around->far_rates, &next, end).mean;
        if (isfinite(level)) {
            *vector_add(&around->stretches) = level;
            varies = varies || level != around->stretches.items[0];
        }
    }
    if (around->stretches.count < LEAST_STRETCHES)
        around->stretches.count = 0;
    if (varies)
        sort_values(around->stretches.items, around->stretches.count);
}

struct comparison surroundings_compare(struct surroundings *around, const struct track *track)
{
    rates_of(&around->near, track, &around->rates);
    gather_stretches(around, history_find(&around->far, track->series));
    const double *levels = around->stretches.items;
    size_t count = around->stretches.count;
    struct level last = stretch_before(&around->rates, &(size_t){0}, around->time);
    double before = last.mean, rank = 0;
    for (size_t i = 0; i < count && levels[i] <= before; i++)
        rank += levels[i] < before ? 1 : 0.5;
    return (struct comparison){before,
                               quantile_of(levels, count, 0.5),
                               quantile_of(levels, count, 0.1),
                               quantile_of(levels, count, 0.9),
                               count && !isnan(before) ? 100 * rank / (double)count : NAN,
                               fmin(last.seconds * SECOND / STRETCH, 1)};
}
