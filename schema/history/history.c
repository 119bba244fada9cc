#include "schema/history/history.h"

#include "schema/history/block.h"

void history_release(struct history *history)
{
    FOR_EACH (track, &history->tracks)
        vector_release(&(*track)->points);
    vector_release(&history->tracks);
    vector_release(&history->moments);
    map_release(&history->by_series);
    map_release(&history->boots);
    arena_release(&history->arena);
}

size_t history_add_moment(struct history *history, struct moment moment)
{
    const char *last =
        history->moments.count ? history->moments.items[history->moments.count - 1].boot : NULL;
    if (moment.boot)
        moment.boot = last && !strcmp(last, moment.boot)
                          ? last
                          : map_add(&history->boots, moment.boot, strlen(moment.boot))->key;
    *vector_add(&history->moments) = moment;
    return history->moments.count - 1;
}

struct track *history_track(struct history *history, const struct series *series)
{
    struct map_entry *entry = map_add(&history->by_series, &series->number, sizeof series->number);
    if (!entry->value) {
        struct track *track = entry->value = arena_allocate(&history->arena, 1, sizeof *track);
        track->series = series;
        *vector_add(&history->tracks) = track;
    }
    return entry->value;
}

const struct track *history_find(const struct history *history, const struct series *series)
{
    return map_get(&history->by_series, &series->number, sizeof series->number);
}

size_t history_points(const struct history *history)
{
    size_t points = 0;
    FOR_EACH (track, &history->tracks)
        points += (*track)->points.count;
    return points;
}

bool track_stays_at(const struct track *track, double value)
{
    for (size_t i = 0; track && i < track->points.count; i++)
        if (track->points.items[i].value != value)
            return false;
    return true;
}

/* An item's key, and its place in the order of arrival. */
struct ranked_series {
    int64_t key;
    size_t place;
};

static int by_key_then_place(const void *first, const void *second)
{
    const struct ranked_series *a = first, *b = second;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->place, b->place);
}

/* Gives each old index's new one, for the caller to free. */
static size_t *sort_moments(struct history *history)
{
    size_t count = history->moments.count, kept = 0, *renumbered = must_allocate(count, sizeof *renumbered);
    GUARD(free) struct ranked_series *order = must_allocate(count, sizeof *order);
    GUARD(free) struct moment *old = must_allocate(count, sizeof *old);
    struct moment *moments = history->moments.items;
    for (size_t i = 0; i < count; i++) {
        old[i] = moments[i];
        order[i] = (struct ranked_series){old[i].time, i};
    }
    qsort(order, count, sizeof *order, by_key_then_place);
    for (size_t i = 0; i < count; i++) {
        struct moment next = old[order[i].place];
        if (kept && moments[kept - 1].time == next.time) {
            kept--;
            next.boot = next.boot ? next.boot : moments[kept].boot;
            next.monotonic = next.monotonic != NO_MONOTONIC ? next.monotonic : moments[kept].monotonic;
        }
        renumbered[order[i].place] = kept;
        moments[kept++] = next;
    }
    history->moments.count = kept;
    return renumbered;
}

static void sort_points(struct track *track)
{
    size_t count = track->points.count, kept = 0, ordered = 1;
    struct point *points = track->points.items;
    while (ordered < count && points[ordered - 1].moment < points[ordered].moment)
        ordered++;
    if (ordered >= count)
        return;
    GUARD(free) struct ranked_series *order = must_allocate(count, sizeof *order);
    GUARD(free) double *values = must_allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        order[i] = (struct ranked_series){(int64_t)points[i].moment, i};
        values[i] = points[i].value;
    }
    qsort(order, count, sizeof *order, by_key_then_place);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || order[i + 1].key != order[i].key)
            points[kept++] = (struct point){(size_t)order[i].key, values[order[i].place]};
    track->points.count = kept;
}

static int by_number(const void *a, const void *b)
{
    return COMPARE((*(struct track *const *)a)->series->number, (*(struct track *const *)b)->series->number);
}

void history_settle(struct history *history)
{
    bool ordered = true;
    for (size_t i = 1; i < history->moments.count; i++)
        ordered = ordered && history->moments.items[i - 1].time < history->moments.items[i].time;
    GUARD(free) size_t *renumbered = ordered ? NULL : sort_moments(history);
    FOR_EACH (track, &history->tracks) {
        if (renumbered)
            FOR_EACH (point, &(*track)->points)
                point->moment = renumbered[point->moment];
        sort_points(*track);
    }
    vector_sort(&history->tracks, by_number);
}

bool history_load(struct series_table *table, const struct history_request *request, struct history *history,
                  struct error *error)
{
    GUARD(query_end)
    struct query query = history_query(table->store, "blocks", request->host, request->since, request->until,
                                       request->outline);
    while (query_next(&query)) {
        size_t size;
        const void *body = column_blob(&query, 0, &size);
        if (!block_read(table, cursor_over(body, size), request, history, error))
            return false;
    }
    history_settle(history);
    return query_finish(&query, error);
}
