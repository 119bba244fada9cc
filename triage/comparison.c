#include "triage/comparison.h"

#include "base/map.h"
#include "base/text.h"
#include "epidemiology/statistics.h"
#include "epidemiology/table/filter.h"
#include "epidemiology/words.h"
#include "triage/queries.h"

#include <math.h>

enum side { OLD, NEW, SIDES };
enum { PERIODS_OF_A_COMPARISON = 200, RATE_UNITS = 1000 };
/* The chance that equal rates are called "more" or "fewer", over all clusters. */
static const double FALSE_DISCOVERIES = 0.05;
/* A cluster is gone once its old rate would have given this many crashes, and none has come. */
static const double EXPECTED_IF_NOT_GONE = 3;

/* One stretch of the time that the crashes span. */
struct period {
    double fleet;          /* the inventory's exposure */
    uint32_t hosts[SIDES]; /* that crashed in each of the two releases */
    uint32_t all;          /* the same, summed over all releases and none */
};

struct release_comparison {
    const struct crash_table *table;
    const char *names[SIDES];
    int64_t numbers[SIDES];
    member_list members; /* of the programs that have either release */
    struct window span;
    int64_t step;
    struct period periods[PERIODS_OF_A_COMPARISON];
    double exposure[SIDES];
    bool by_inventory, has_fleet;
};

static enum side side_of(const struct release_comparison *comparison, const struct crash_row *row)
{
    enum side side = OLD;
    while (side < SIDES &&
           !(comparison->numbers[side] && comparison->numbers[side] == crash_value(row, CRASH_RELEASE)))
        side++;
    return side;
}

static void choose_members(struct release_comparison *comparison, const member_list *members)
{
    GUARD(free)
    bool *programs = must_allocate(column_size(comparison->table, CRASH_PROGRAM), sizeof *programs);
    FOR_EACH_MEMBER (member, members)
        programs[crash_value(member, CRASH_PROGRAM)] |= side_of(comparison, member) < SIDES;
    comparison->members = members_with_room(members->count);
    comparison->span = EMPTY_WINDOW;
    FOR_EACH_MEMBER (member, members) {
        bool wanted = programs[crash_value(member, CRASH_PROGRAM)];
        members_offer(&comparison->members, member, wanted);
        if (wanted && time_of(member) >= 0) {
            comparison->span.since = MIN(comparison->span.since, time_of(member));
            comparison->span.until = MAX(comparison->span.until, time_of(member) + 1);
        }
    }
    comparison->step = MAX((int64_t)window_length(comparison->span) / PERIODS_OF_A_COMPARISON + 1, HOUR);
}

static double hours_in(struct window a, struct window b)
{
    return window_length(window_overlap(a, b)) / HOUR;
}

static struct window period_window(const struct release_comparison *comparison, size_t period)
{
    int64_t since = comparison->span.since + (int64_t)period * comparison->step;
    return window_overlap(comparison->span, (struct window){since, since + comparison->step});
}

static size_t period_at(const struct release_comparison *comparison, int64_t time)
{
    return (size_t)((time - comparison->span.since) / comparison->step);
}

static bool read_inventory(struct release_comparison *comparison, struct store *store, struct error *error)
{
    struct query query = TRIAGE_QUERY(store, "comparison.sql:lives");
    while (query_next(&query)) {
        struct maybe start = column_maybe(&query, 0), finish = column_maybe(&query, 1);
        struct window life = {start.known ? start.value : INT64_MIN, finish.known ? finish.value : INT64_MAX};
        life = window_overlap(life, comparison->span);
        double weight = column_real(&query, 2);
        if (!(weight * window_length(life) > 0))
            continue;
        comparison->has_fleet = true;
        for (size_t period = period_at(comparison, life.since);
             period <= period_at(comparison, life.until - 1); period++)
            comparison->periods[period].fleet += weight * hours_in(life, period_window(comparison, period));
        for (enum side side = OLD; side < SIDES; side++)
            if (text_equal(column_text(&query, 3), comparison->names[side]))
                comparison->exposure[side] += weight * window_length(life) / HOUR;
    }
    comparison->by_inventory = comparison->exposure[OLD] > 0 && comparison->exposure[NEW] > 0;
    return query_finish(&query, error);
}

/* Whether no crash with this key has been met. One without a host is always the first. */
static bool is_first(struct map *met, const struct crash_row *row, uint32_t kind, enum side side,
                     int64_t when)
{
    uint32_t key[] = {crash_value(row, CRASH_HOST), kind, side, (uint32_t)when};
    if (!key[0])
        return true;
    struct map_entry *entry = map_add(met, key, sizeof key);
    bool first = !entry->value;
    entry->value = met;
    return first;
}

/* A host counts once in a period, so that a crash loop does not pass for a rollout. */
static void count_hosts(struct release_comparison *comparison)
{
    GUARD(map_release) struct map met = {0};
    FOR_EACH_MEMBER (member, &comparison->members) {
        if (time_of(member) < 0)
            continue;
        enum side side = side_of(comparison, member);
        size_t period = period_at(comparison, time_of(member));
        if (!is_first(&met, member, 0, side, (int64_t)period))
            continue;
        comparison->periods[period].all++;
        if (side < SIDES)
            comparison->periods[period].hosts[side]++;
    }
}

/* Each period's exposure goes to the releases by their shares of the hosts that crashed in it. A quiet period
 * is like the one before. */
static void estimate_exposure(struct release_comparison *comparison)
{
    double shares[SIDES] = {0};
    comparison->exposure[OLD] = comparison->exposure[NEW] = 0;
    if (!window_length(comparison->span))
        return;
    count_hosts(comparison);
    for (size_t i = 0; i < PERIODS_OF_A_COMPARISON; i++) {
        const struct period *period = &comparison->periods[i];
        double whole =
            comparison->has_fleet ? period->fleet : window_length(period_window(comparison, i)) / HOUR;
        for (enum side side = OLD; side < SIDES; side++) {
            if (period->all)
                shares[side] = (double)period->hosts[side] / period->all;
            comparison->exposure[side] += shares[side] * whole;
        }
    }
}

enum cluster_change {
    CLUSTER_NEW,
    CLUSTER_MORE,
    CLUSTER_SAME,
    CLUSTER_FEWER,
    CLUSTER_GONE,
    CLUSTER_NOT_SEEN
};

struct compared {
    uint32_t cluster, crashes[SIDES];
    uint32_t episodes[SIDES]; /* a host's crashes of one hour are one observation */
    enum cluster_change change;
};
typedef VECTOR(struct compared) compared_list;

static void tally_clusters(const struct release_comparison *comparison, compared_list *clusters,
                           struct compared *total)
{
    GUARD(free)
    uint32_t *places = must_allocate(column_size(comparison->table, CRASH_CLUSTER), sizeof *places);
    GUARD(map_release) struct map episodes = {0};
    FOR_EACH_MEMBER (member, &comparison->members) {
        enum side side = side_of(comparison, member);
        uint32_t cluster = crash_value(member, CRASH_CLUSTER);
        if (side == SIDES)
            continue;
        if (!places[cluster]) {
            vector_add(clusters)->cluster = cluster;
            places[cluster] = (uint32_t)clusters->count;
        }
        bool begins = is_first(&episodes, member, cluster, side, time_of(member) / HOUR);
        struct compared *tallies[] = {&clusters->items[places[cluster] - 1], total};
        for (size_t i = 0; i < COUNT_OF(tallies); i++) {
            tallies[i]->crashes[side]++;
            tallies[i]->episodes[side] += begins;
        }
    }
}

/* NAN unless both exposures are known. */
static double new_share(const struct release_comparison *comparison)
{
    const double *exposure = comparison->exposure;
    return exposure[OLD] > 0 && exposure[NEW] > 0 ? exposure[NEW] / (exposure[OLD] + exposure[NEW]) : NAN;
}

static enum cluster_change change_of(const struct compared *cluster, double share, size_t tests)
{
    const uint32_t *episodes = cluster->episodes;
    double all = episodes[OLD] + episodes[NEW], limit = FALSE_DISCOVERIES / 2 / (double)tests;
    if (!episodes[OLD])
        return CLUSTER_NEW;
    if (!episodes[NEW])
        return episodes[OLD] * share / (1 - share) >= EXPECTED_IF_NOT_GONE ? CLUSTER_GONE : CLUSTER_NOT_SEEN;
    if (isnan(share))
        return CLUSTER_SAME;
    if (binomial_tail(episodes[NEW], all, share) < limit)
        return CLUSTER_MORE;
    return binomial_tail(episodes[OLD], all, 1 - share) < limit ? CLUSTER_FEWER : CLUSTER_SAME;
}

static int by_change(const void *first, const void *second)
{
    const struct compared *a = first, *b = second;
    int order = COMPARE(a->change, b->change);
    if (!order)
        order = COMPARE(b->crashes[OLD] + b->crashes[NEW], a->crashes[OLD] + a->crashes[NEW]);
    return order ?: COMPARE(a->cluster, b->cluster);
}

static json_t *rate_json(const struct release_comparison *comparison, const struct compared *tally,
                         enum side side)
{
    return number_json((double)RATE_UNITS * tally->crashes[side] / comparison->exposure[side]);
}

/* The ratio is that of the crashes, and its interval as wide as their episodes make it. */
static void add_ratio(json_t *object, const struct compared *tally, double share)
{
    double crashes = tally->crashes[OLD] + tally->crashes[NEW],
           episodes = tally->episodes[OLD] + tally->episodes[NEW];
    if (isnan(share) || !crashes) {
        json_object_update_new(object, json_pack("{sn sn}", "ratio", "interval"));
        return;
    }
    struct rate_ratio ratio = rate_ratio_of(episodes * tally->crashes[NEW] / crashes, episodes, share);
    json_object_update_new(object,
                           json_pack("{so s[oo]}", "ratio", number_json(ratio.estimate), "interval",
                                     number_json(ratio.interval.low), number_json(ratio.interval.high)));
}

static json_t *cluster_json(const struct release_comparison *comparison, const struct compared *cluster,
                            enum cluster_state state)
{
    static const char *const CHANGES[] = {"new", "more", "same", "fewer", "gone", "not seen"};
    json_t *row = json_pack(
        "{ss ss ss ss sI sI so so}", "id", table_cluster_id(comparison->table, cluster->cluster), "signature",
        crash_text(comparison->table, CRASH_CLUSTER, cluster->cluster), "state", cluster_state_name(state),
        "change", CHANGES[cluster->change], "old_crashes", (json_int_t)cluster->crashes[OLD], "new_crashes",
        (json_int_t)cluster->crashes[NEW], "old_rate", rate_json(comparison, cluster, OLD), "new_rate",
        rate_json(comparison, cluster, NEW));
    add_ratio(row, cluster, new_share(comparison));
    return row;
}

static json_t *side_json(const struct release_comparison *comparison, const struct compared *total,
                         enum side side)
{
    double exposure = comparison->exposure[side];
    return json_pack("{ss sI so so}", "release", comparison->names[side], "crashes",
                     (json_int_t)total->crashes[side], "exposure", number_json(exposure > 0 ? exposure : NAN),
                     "rate", rate_json(comparison, total, side));
}

static json_t *comparison_json(const struct release_comparison *comparison, const uint8_t *states)
{
    GUARD(vector_release) compared_list clusters = {0};
    struct compared total = {0};
    tally_clusters(comparison, &clusters, &total);
    FOR_EACH (cluster, &clusters)
        cluster->change = change_of(cluster, new_share(comparison), clusters.count);
    vector_sort(&clusters, by_change);
    json_t *result = json_pack("{ss ss so so}", "basis", comparison->by_inventory ? "inventory" : "estimate",
                               "unit", comparison->has_fleet ? "host-hour" : "hour", "old",
                               side_json(comparison, &total, OLD), "new", side_json(comparison, &total, NEW));
    json_t *rows = json_array();
    add_ratio(result, &total, new_share(comparison));
    FOR_EACH (cluster, &clusters)
        json_array_append_new(rows, cluster_json(comparison, cluster, states[cluster->cluster]));
    json_object_set_new(result, "clusters", rows);
    return result;
}

static void comparison_release_guard(struct release_comparison *comparison)
{
    vector_release(&comparison->members);
}

/* A release without crashes can be compared only if the inventory shows that it ran. */
static bool check_names(const struct release_comparison *comparison, struct error *error)
{
    if (text_equal(comparison->names[OLD], comparison->names[NEW]))
        return failure(error, "name two different releases");
    for (enum side side = OLD; side < SIDES; side++) {
        GUARD(vector_release)
        member_list own = members_with(comparison->table, CRASH_RELEASE, comparison->numbers[side]);
        if (!own.count && !comparison->by_inventory)
            return failure(error, "no crash is of the release '%.200s'", comparison->names[side]);
    }
    return true;
}

json_t *releases_compare(struct store *store, const struct crash_table *table, const member_list *members,
                         const char *old, const char *new, bool *is_unknown, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(comparison_release) struct release_comparison comparison = {table, {old, new}};
    *is_unknown = false;
    const uint8_t *states = cluster_states(&arena, table, store, error);
    if (!states || !name_number(store, old, &comparison.numbers[OLD], error) ||
        !name_number(store, new, &comparison.numbers[NEW], error))
        return NULL;
    choose_members(&comparison, members);
    if (!read_inventory(&comparison, store, error))
        return NULL;
    *is_unknown = !check_names(&comparison, error);
    if (*is_unknown)
        return NULL;
    if (!comparison.by_inventory)
        estimate_exposure(&comparison);
    return comparison_json(&comparison, states);
}
