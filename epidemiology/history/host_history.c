#include "epidemiology/history/host_history.h"

#include "base/text.h"
#include "epidemiology/history/lead_up.h"
#include "epidemiology/history/wording.h"
#include "schema/query.h"

#include <math.h>

enum { MOST_SERIES = 8, RANK_TROUBLE = 10, RANK_TRAFFIC, NOT_SHOWN };

static int rank_of(const struct series *series)
{
    for (int i = 0; PRESSURES[i]; i++)
        if (text_equal(series->name, PRESSURES[i]))
            return i;
    if (series->is_share || series->error_kind || strstr(series->name, "_packets_total"))
        return NOT_SHOWN;
    return strstr(series->name, "_bytes_total") ? RANK_TRAFFIC : RANK_TROUBLE;
}

static void add_series(struct host_history *host, const struct history *history, const struct track *track)
{
    struct host_series added = {track->series, .rank = rank_of(track->series)};
    if (added.rank == NOT_SHOWN)
        return;
    GUARD(vector_release) rate_list rates = {0};
    rates_of(history, track, &rates);
    for (size_t hour = 0; hour < WEEK_HOURS; hour++)
        added.peaks[hour] = NAN;
    FOR_EACH (rate, &rates) {
        if (rate->end < host->week.since || rate->end >= host->week.until)
            continue;
        double *peak = &added.peaks[(rate->end - host->week.since) / HOUR];
        *peak = fmax(*peak, rate->level);
        added.highest = fmax(added.highest, rate->level);
    }
    added.title = series_title(&host->table.arena, track->series->name);
    /* That there was no pressure is worth seeing, but not each of a NIC's idle counters. */
    if (added.highest > 0 || added.rank < RANK_TROUBLE)
        *vector_add(&host->series) = added;
}

static int by_rank(const void *first, const void *second)
{
    const struct host_series *a = first, *b = second;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->title, b->title);
}

static bool load_week(struct host_history *host, const char *name, struct window life, struct error *error)
{
    int64_t last = 0;
    struct query query = query_start(host->table.store, epidemiology_assets,
                                     "history/host_history.sql:last_hour", name, life.until);
    if (!query_number(query, &last, error))
        return false;
    if (!last)
        return true;
    host->week = (struct window){(last + 1 - WEEK_HOURS) * HOUR, (last + 1) * HOUR};
    struct window wanted = window_overlap(host->week, life);
    struct history_request request = {name, wanted.since, wanted.until, .outline = true,
                                      .without_averages = true};
    GUARD(history_release) struct history history = {0};
    if (!history_load(&host->table, &request, &history, error))
        return false;
    FOR_EACH (track, &history.tracks)
        add_series(host, &history, *track);
    vector_sort(&host->series, by_rank);
    host->series.count = MIN(host->series.count, MOST_SERIES);
    return true;
}

static bool load_errors(struct host_history *host, const char *name, struct window life, struct error *error)
{
    struct query query =
        query_start(host->table.store, epidemiology_assets, "population/load.sql:hardware_errors", name);
    while (query_next(&query)) {
        int64_t time = column_integer(&query, 1);
        if (time < life.since || time >= life.until)
            continue;
        if (!host->errors.count || host->errors.items[host->errors.count - 1].time / DAY != time / DAY)
            vector_add(&host->errors)->time = time;
        int64_t *counts = host->errors.items[host->errors.count - 1].counts;
        counts[report_kind_named(column_text(&query, 2))] += (int64_t)fmin(column_real(&query, 3), 1e15);
    }
    return query_finish(&query, error);
}

bool host_history_load(struct host_history *history, const char *host, struct window life,
                       struct error *error)
{
    return load_week(history, host, life, error) && load_errors(history, host, life, error);
}

void host_history_release(struct host_history *history)
{
    vector_release(&history->series);
    vector_release(&history->errors);
    series_table_release(&history->table);
}
