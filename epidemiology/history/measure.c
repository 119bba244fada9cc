/* Ranks the minutes before each episode among its host's other stretches. */
#include "epidemiology/history/measured.h"

#include "schema/history/around.h"
#include "schema/history/quantile.h"
#include "schema/query.h"

#include <math.h>

#define SQL(name) "history/history.sql:" name

/* Measuring an episode takes a millisecond or two. Fewer than LEAST_EPISODES could pass no test. */
enum { MOST_OF_A_CLUSTER = 256, MOST_MEASURED = 4096, FEWEST_OF_A_CLUSTER = 16, LEAST_EPISODES = 3 };
/* A level is beyond another only by more than this part of it, so that rounding decides nothing. */
static const double MARGIN = 0.005;

struct episode_lot {
    const struct episode *episode;
    uint32_t group;
    uint32_t lot; /* the same in every run, and unrelated to anything about the crash */
    uint32_t place, group_size;
};
typedef VECTOR(struct episode_lot) candidate_list;

static bool list_candidates(struct measurements *all, bool selected_only, candidate_list *candidates,
                            struct error *error)
{
    GUARD(map_release) struct map spans = {0};
    struct query query = query_start(all->series.store, epidemiology_assets, SQL("sampled_hosts"));
    while (query_next(&query)) {
        struct window *span = arena_allocate(&spans.keys, 1, sizeof *span);
        *span = (struct window){column_integer(&query, 1), column_integer(&query, 2) + STRETCH};
        map_add(&spans, column_text(&query, 0), strlen(column_text(&query, 0)))->value = span;
    }
    const struct life *life = NULL;
    const struct window *span = NULL;
    for (size_t i = 0; spans.count && i < all->population->episodes.count; i++) {
        const struct episode *episode = &all->population->episodes.items[i];
        if (episode->life != life)
            span = (life = episode->life) ? map_get(&spans, life->name, strlen(life->name)) : NULL;
        if (span && episode->time > span->since && episode->time < span->until &&
            (episode->selected || !selected_only))
            *vector_add(candidates) =
                (struct episode_lot){episode, selected_only ? 0 : episode->type->group[BY_CLUSTER]->index,
                                     (uint32_t)hash_bytes(&episode->time, sizeof episode->time)};
    }
    return query_finish(&query, error);
}

static int by_group_then_lot(const void *first, const void *second)
{
    const struct episode_lot *a = first, *b = second;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->lot, b->lot);
}

/* Every cluster gets its first few, the largest first; then all get one more in turn. */
static int by_turn(const void *first, const void *second)
{
    const struct episode_lot *a = first, *b = second;
    uint32_t turn_a = MAX(a->place + 1, FEWEST_OF_A_CLUSTER), turn_b = MAX(b->place + 1, FEWEST_OF_A_CLUSTER);
    if (turn_a != turn_b)
        return COMPARE(turn_a, turn_b);
    return a->group_size != b->group_size ? COMPARE(b->group_size, a->group_size) : by_group_then_lot(a, b);
}

static void choose(candidate_list *candidates)
{
    struct episode_lot *items = candidates->items;
    size_t kept = 0;
    vector_sort(candidates, by_group_then_lot);
    for (size_t first = 0, end = 0; first < candidates->count; first = end) {
        while (end < candidates->count && items[end].group == items[first].group)
            end++;
        for (size_t i = first; i < MIN(end, first + MOST_OF_A_CLUSTER); i++) {
            items[kept] = items[i];
            items[kept].place = (uint32_t)(i - first);
            items[kept++].group_size = (uint32_t)(end - first);
        }
    }
    candidates->count = kept < LEAST_EPISODES ? 0 : kept;
    vector_sort(candidates, by_turn);
    candidates->count = MIN(candidates->count, MOST_MEASURED);
}

/* The crash's own stretch is ranked among the others, so that if it is like them, `chance` is exact. */
static struct measure measure_of(const double *usual, size_t count, double before, bool low)
{
    struct measure measure = {.usual = (float)quantile_of(usual, count, 0.5), .low = low};
    double sign = low ? -1 : 1, own = sign * before;
    for (size_t cut = 0; cut < CUTS; cut++) {
        size_t most = (size_t)(CUT_SHARES[cut] * (double)(count + 1)), beyond = 0;
        if (!most)
            continue;
        /* The level that `most` of all the stretches lie beyond, this one included. */
        double next = sign * usual[low ? most : count - 1 - most],
               last = sign * usual[low ? most - 1 : count - most];
        double bar = fmin(fmax(own, next), last);
        bar += MARGIN * fabs(bar);
        while (beyond < most && sign * usual[low ? beyond : count - 1 - beyond] > bar)
            beyond++;
        measure.extreme[cut] = own > bar;
        measure.chance[cut] = (float)(beyond + measure.extreme[cut]) / (float)(count + 1);
    }
    return measure;
}

static bool find_time(struct store *store, const struct episode *episode, int64_t *time, struct error *error)
{
    struct query query = query_start(store, epidemiology_assets, SQL("time_of_crash"), episode->number);
    *time = query_next(&query)
                ? time_of_fault(episode->time, column_text(&query, 0), column_integer(&query, 1))
                : episode->time;
    return query_finish(&query, error);
}

typedef VECTOR(struct measure) measure_list;

/* A counter is measured upwards, and a gauge both ways. One that never moved is left out. */
static void measure_track(struct surroundings *around, const struct track *track, measure_list *measures)
{
    const struct series *series = track->series;
    double first = track->points.items[0].value;
    if (track_stays_at(track, first) && track_stays_at(history_find(&around->far, series), first))
        return;
    struct comparison found = surroundings_compare(around, track);
    /* In a stretch that a reboot cut short, one rare event would seem a higher rate than in any other. */
    double least = series->cumulative ? found.before * found.cover : found.before;
    for (int low = 0; !isnan(found.percentile) && low <= !series->cumulative; low++) {
        struct measure measure = measure_of(around->stretches.items, around->stretches.count, least, low);
        measure.before = (float)found.before;
        measure.series = series;
        if (measure.chance[0] > 0)
            *vector_add(measures) = measure;
    }
}

static bool measure_episode(struct measurements *all, const struct episode *episode, struct error *error)
{
    GUARD(surroundings_release) struct surroundings around = {.brief = true};
    GUARD(vector_release) measure_list measures = {0};
    if (!find_time(all->series.store, episode, &around.time, error) ||
        !surroundings_load(&all->series, episode->life->name, NULL, &around, error))
        return false;
    FOR_EACH (track, &around.near.tracks)
        measure_track(&around, *track, &measures);
    if (!measures.count)
        return true;
    struct measured *measured = arena_allocate(&all->arena, 1, sizeof *measured);
    *measured = (struct measured){
        episode, arena_allocate(&all->arena, measures.count, sizeof *measures.items), measures.count};
    memcpy(measured->items, measures.items, measures.count * sizeof *measures.items);
    if (!all->by_episode)
        all->by_episode = must_allocate(all->population->episodes.count, sizeof *all->by_episode);
    all->by_episode[episode - all->population->episodes.items] = measured;
    return true;
}

struct measurements *measurements_new(struct store *store, const struct population *population,
                                      bool selected_only, struct error *error)
{
    GUARD(measurements_free) struct measurements *all = NEW(struct measurements);
    GUARD(vector_release) candidate_list candidates = {0};
    *all = (struct measurements){population, {store}};
    if (!list_candidates(all, selected_only, &candidates, error))
        return NULL;
    choose(&candidates);
    FOR_EACH (candidate, &candidates)
        if (!measure_episode(all, candidate->episode, error))
            return NULL;
    return TAKE(all);
}

void measurements_free(struct measurements *measurements)
{
    if (!measurements)
        return;
    series_table_release(&measurements->series);
    arena_release(&measurements->arena);
    free(measurements->by_episode);
    free(measurements);
}
