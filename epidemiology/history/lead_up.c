#include "epidemiology/history/lead_up.h"

#include "base/text.h"
#include "epidemiology/history/wording.h"
#include "epidemiology/population/population.h"
#include "schema/query.h"

#include <math.h>

const char *const PRESSURES[] = {"node_pressure_memory_stalled_seconds_total",
                                 "node_pressure_io_waiting_seconds_total",
                                 "node_pressure_cpu_waiting_seconds_total", NULL};
/* A level stands out if few of the host's stretches reach it, and it is well clear of their usual range. */
static const double RARE_PERCENT = 2.5, CLEAR = 1.5;
/* Pressure below this is not worth a look, however unusual. */
static const double SLIGHT_PRESSURE = 0.001;
#define NEAR_THE_CRASH (10 * SECOND)
enum { MOST_TRIED = 2 * MOST_TRACES, MOST_FACTOR_STRIPS = 3 };

static struct strip *strip_for(struct lead_up *lead_up, const struct series *series)
{
    FOR_EACH (strip, &lead_up->strips)
        if (strip->series == series)
            return strip;
    struct strip *strip = vector_add(&lead_up->strips);
    *strip = (struct strip){series, series_title(&lead_up->series.arena, series->name)};
    return strip;
}

struct ranked_metric {
    const struct series *series;
    struct trace trace;
    bool stands_out;
    double rank; /* the highest is shown first */
};

/* What stands out, by how far; then pressure; then whatever moved. */
static struct ranked_metric rank_track(struct surroundings *around, const struct track *track)
{
    struct ranked_metric ranked = {track->series, trace_of(around, track)};
    const struct comparison *found = &ranked.trace.comparison;
    bool high = found->percentile >= 100 - RARE_PERCENT && found->before > CLEAR * found->high &&
                (!track->series->is_share || found->before > SLIGHT_PRESSURE);
    bool low =
        !track->series->cumulative && found->percentile <= RARE_PERCENT && CLEAR * found->before < found->low;
    bool moved = false;
    for (size_t step = 0; step < STEPS; step++)
        moved = moved || ranked.trace.levels[step] > 0;
    ranked.rank = moved ? (isnan(found->percentile) ? 0 : found->percentile / 100) : -1;
    for (size_t i = 0; PRESSURES[i]; i++)
        if (text_equal(track->series->name, PRESSURES[i]))
            ranked.rank = 50 - (double)i;
    if ((ranked.stands_out = high || low))
        ranked.rank = 100 + fmin(high ? found->before / found->high : found->low / found->before, 1e6);
    return ranked;
}

static int by_rank(const void *first, const void *second)
{
    const struct ranked_metric *a = first, *b = second;
    return a->rank != b->rank ? COMPARE(b->rank, a->rank) : strcmp(a->series->name, b->series->name);
}

static void add_average(struct lead_up *lead_up, const struct surroundings *around, const struct track *track)
{
    const struct point *nearest = NULL;
    FOR_EACH (point, &track->points) {
        int64_t time = around->near.moments.items[point->moment].time;
        if (time > around->time - MINUTE && time < around->time + (nearest ? 0 : NEAR_THE_CRASH))
            nearest = point;
    }
    if (nearest && !strstr(track->series->name, "_avg300_"))
        *vector_add(&lead_up->averages) = (struct average){
            track->series, series_title(&lead_up->series.arena, track->series->name), nearest->value};
}

bool lead_up_of_crash(struct lead_up *lead_up, const struct record *record, struct error *error)
{
    if (!record->host || !record->time.known)
        return true;
    GUARD(surroundings_release)
    struct surroundings around = {
        time_of_fault(record->time.value, ORIGIN_NAMES[record->time_from], record->core_size.value)};
    GUARD(vector_release) VECTOR(struct ranked_metric) ranking = {0};
    if (!surroundings_load(&lead_up->series, record->host, NULL, &around, error))
        return false;
    bool has_pressure = false;
    FOR_EACH (track, &around.near.tracks) {
        struct ranked_metric ranked = rank_track(&around, *track);
        if (ranked.series->is_average || ranked.rank < 0 || !trace_has_lead_up(&ranked.trace))
            continue;
        *vector_add(&ranking) = ranked;
        has_pressure = has_pressure || ranked.series->is_share;
    }
    vector_sort(&ranking, by_rank);
    for (size_t i = 0; i < MIN(ranking.count, MOST_STRIPS); i++) {
        struct strip *strip = strip_for(lead_up, ranking.items[i].series);
        *vector_add(&strip->traces) = ranking.items[i].trace;
        strip->stands_out = ranking.items[i].stands_out;
        strip_summarize(strip);
    }
    FOR_EACH (track, &around.near.tracks)
        if (!has_pressure && (*track)->series->is_average)
            add_average(lead_up, &around, *track);
    lead_up->crashes = 1;
    return true;
}

static bool overlay(struct lead_up *lead_up, const char *host, int64_t time, const text_list *names,
                    struct error *error)
{
    GUARD(surroundings_release) struct surroundings around = {time};
    bool any = false;
    if (!surroundings_load(&lead_up->series, host, names, &around, error))
        return false;
    FOR_EACH (track, &around.near.tracks) {
        struct trace trace = trace_of(&around, *track);
        if (trace_has_lead_up(&trace)) {
            *vector_add(&strip_for(lead_up, (*track)->series)->traces) = trace;
            any = true;
        }
    }
    lead_up->crashes += any;
    return true;
}

struct loop_start {
    const char *host;
    int64_t time;
};

/* A crash loop is drawn once, from its first crash. */
static bool overlay_recent(struct lead_up *lead_up, const char *id, const text_list *names,
                           struct error *error)
{
    GUARD(map_release) struct map latest = {0};
    struct loop_start loops[MOST_TRIED];
    size_t count = 0;
    struct query query = query_start(lead_up->series.store, epidemiology_assets,
                                     "history/history.sql:recent_crashes", id, STRETCH);
    while (query_next(&query)) {
        struct map_entry *entry = map_add(&latest, column_text(&query, 0), strlen(column_text(&query, 0)));
        struct loop_start *loop = entry->value;
        int64_t time =
            time_of_fault(column_integer(&query, 1), column_text(&query, 2), column_integer(&query, 3));
        if (!loop || loop->time - time > EPISODE_GAP)
            loop = entry->value = count < MOST_TRIED ? &loops[count++] : NULL;
        if (loop)
            *loop = (struct loop_start){entry->key, time};
    }
    if (!query_finish(&query, error))
        return false;
    for (size_t i = 0; i < count && lead_up->crashes < MOST_TRACES; i++)
        if (!overlay(lead_up, loops[i].host, loops[i].time, names, error))
            return false;
    return true;
}

/* Puts the strips in the order of `names`, of which the first `factors` stand out. */
static void arrange_strips(struct lead_up *lead_up, const text_list *names, size_t factors)
{
    struct strip *strips = lead_up->strips.items;
    size_t placed = 0;
    for (size_t i = 0; i < names->count; i++)
        for (size_t k = placed; k < lead_up->strips.count; k++)
            if (text_equal(strips[k].series->name, names->items[i])) {
                struct strip strip = strips[k];
                strip.stands_out = i < factors;
                strips[k] = strips[placed];
                strips[placed++] = strip;
            }
}

bool lead_up_of_cluster(struct lead_up *lead_up, const struct cohort_summary *cluster, struct error *error)
{
    GUARD(vector_release) text_list names = {0};
    FOR_EACH (factor, &cluster->factors)
        if (factor->baseline == BASELINE_SAME_HOST && names.count < MOST_FACTOR_STRIPS)
            *vector_add(&names) = factor->value;
    size_t factor_count = names.count;
    for (const char *const *name = PRESSURES; *name; name++)
        *vector_add(&names) = *name;
    if (!overlay_recent(lead_up, cluster->id, &names, error))
        return false;
    arrange_strips(lead_up, &names, factor_count);
    FOR_EACH (strip, &lead_up->strips)
        strip_summarize(strip);
    return true;
}

void lead_up_release(struct lead_up *lead_up)
{
    FOR_EACH (strip, &lead_up->strips)
        vector_release(&strip->traces);
    vector_release(&lead_up->strips);
    vector_release(&lead_up->averages);
    series_table_release(&lead_up->series);
}

static json_t *strip_json(const struct strip *strip, bool with_levels)
{
    const struct comparison *found = &strip->median.comparison;
    json_t *levels = with_levels ? json_array() : json_null();
    for (size_t step = 0; with_levels && step < STEPS; step++)
        json_array_append_new(levels, number_json(strip->median.levels[step]));
    return object_of((const struct json_member[]){
        {"metric", text_json(strip->series->name)},
        {"title", text_json(strip->title)},
        {"stands_out", json_boolean(strip->stands_out)},
        {"crashes", json_integer((json_int_t)MAX(strip->traces.count, 1))},
        {"rate", number_json(found->before)},
        {"usual", number_json(found->usual)},
        {"usual_high", number_json(found->high)},
        {"percentile", number_json(found->percentile)},
        {"levels", levels},
        {0},
    });
}

void add_lead_up(json_t *object, const struct lead_up *lead_up)
{
    GUARD(json_decref) json_t *strips = json_array();
    FOR_EACH (strip, &lead_up->strips)
        json_array_append_new(strips, strip_json(strip, true));
    FOR_EACH (average, &lead_up->averages) {
        struct strip strip = {average->series, average->title,
                              .median.comparison = {average->value, NAN, NAN, NAN, NAN}};
        json_array_append_new(strips, strip_json(&strip, false));
    }
    if (json_array_size(strips))
        json_object_set(object, "history", strips);
}
