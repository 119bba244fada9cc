#include "triage/comparison.h"

#include "base/map.h"
#include "base/text.h"
#include "epidemiology/statistics.h"
#include "epidemiology/table/filter.h"
#include "epidemiology/table/ranking.h"
#include "epidemiology/words.h"
#include "triage/release_exposure.h"

#include <math.h>

enum { RATE_UNITS = 1000, AHEAD = 16 };
/* The chance that equal rates are called "more" or "fewer", over all clusters. */
static const double FALSE_DISCOVERIES = 0.05;
/* A cluster is gone once its old rate would have given this many crashes, and none has come. */
static const double EXPECTED_IF_NOT_GONE = 3;

struct release_comparison {
    const struct crash_table *table;
    struct release_pair pair;
    struct release_exposure exposure;
};

enum cluster_change {
    CLUSTER_NEW,
    CLUSTER_MORE,
    CLUSTER_SAME,
    CLUSTER_FEWER,
    CLUSTER_GONE,
    CLUSTER_NOT_SEEN,
    CLUSTER_CHANGES
};
static const char *const CHANGE_NAMES[CLUSTER_CHANGES] = {"new", "more", "same", "fewer", "gone", "not seen"};

struct compared {
    uint32_t cluster, crashes[RELEASE_SIDES];
    uint32_t episodes[RELEASE_SIDES]; /* a host's crashes of one hour are one observation */
    enum cluster_change change;
};
typedef VECTOR(struct compared) compared_list;

static inline uint64_t episode_digest(const struct release_pair *pair, const struct crash_row *row)
{
    uint64_t where = (uint64_t)crash_value(row, CRASH_HOST) << 32 | crash_value(row, CRASH_CLUSTER);
    uint64_t when = (uint64_t)(time_of(row) / HOUR) * RELEASE_SIDES + release_side_of(pair, row);
    return hash_mix(hash_mix(where) ^ when);
}

static size_t slot_of(uint64_t digest, size_t size)
{
    return (digest >> 32) * size >> 32;
}

/* `begun` is a hash table, never full, with the digest of each episode so far. */
static bool begins_episode(uint64_t *begun, size_t size, uint64_t digest)
{
    size_t slot = slot_of(digest, size);
    while (begun[slot] && begun[slot] != digest)
        slot = slot + 1 < size ? slot + 1 : 0;
    bool begins = !begun[slot];
    begun[slot] = digest;
    return begins;
}

/* The members are all of the two releases. */
static void tally_clusters(const struct release_comparison *comparison, const member_list *members,
                           compared_list *clusters, struct compared *total)
{
    GUARD(free)
    uint32_t *places = must_allocate(column_size(comparison->table, CRASH_CLUSTER), sizeof *places);
    size_t size = 2 * members->count + 1;
    GUARD(free) uint64_t *begun = must_allocate(size, sizeof *begun);
    const struct release_pair pair = comparison->pair;
    for (size_t place = 0; place < members->count; place++) {
        const struct crash_row *member = members->items[place],
                               *soon = members->items[MIN(place + AHEAD, members->count - 1)];
        __builtin_prefetch(&begun[slot_of(episode_digest(&pair, soon), size)]);
        enum release_side side = release_side_of(&pair, member);
        uint32_t cluster = crash_value(member, CRASH_CLUSTER);
        if (!places[cluster]) {
            vector_add(clusters)->cluster = cluster;
            places[cluster] = (uint32_t)clusters->count;
        }
        bool begins =
            !crash_value(member, CRASH_HOST) || begins_episode(begun, size, episode_digest(&pair, member));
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
    const double *exposure = comparison->exposure.hours;
    return exposure[OLD_RELEASE] > 0 && exposure[NEW_RELEASE] > 0
               ? exposure[NEW_RELEASE] / (exposure[OLD_RELEASE] + exposure[NEW_RELEASE])
               : NAN;
}

/* The tail is at least exp(-evidence) / sqrt(2 * all), which is quicker to find, and rules most clusters out.
 */
static bool is_excess(double episodes, double all, double share, size_t tests)
{
    double limit = FALSE_DISCOVERIES / 2 / (double)tests;
    return exp(-binomial_evidence(episodes, all, share)) < limit * sqrt(2 * all) &&
           binomial_tail(episodes, all, share) < limit;
}

static enum cluster_change change_of(const struct compared *cluster, double share, size_t tests)
{
    const uint32_t *episodes = cluster->episodes;
    double all = episodes[OLD_RELEASE] + episodes[NEW_RELEASE];
    if (!episodes[OLD_RELEASE])
        return CLUSTER_NEW;
    if (!episodes[NEW_RELEASE])
        return episodes[OLD_RELEASE] * share / (1 - share) >= EXPECTED_IF_NOT_GONE ? CLUSTER_GONE
                                                                                   : CLUSTER_NOT_SEEN;
    if (isnan(share))
        return CLUSTER_SAME;
    if (episodes[NEW_RELEASE] > all * share)
        return is_excess(episodes[NEW_RELEASE], all, share, tests) ? CLUSTER_MORE : CLUSTER_SAME;
    return is_excess(episodes[OLD_RELEASE], all, 1 - share, tests) ? CLUSTER_FEWER : CLUSTER_SAME;
}

static json_t *rate_json(const struct release_comparison *comparison, const struct compared *tally,
                         enum release_side side)
{
    return number_json((double)RATE_UNITS * tally->crashes[side] / comparison->exposure.hours[side]);
}

/* The ratio is that of the crashes, and its interval as wide as their episodes make it. */
static void add_ratio(json_t *object, const struct compared *tally, double share)
{
    double crashes = tally->crashes[OLD_RELEASE] + tally->crashes[NEW_RELEASE],
           episodes = tally->episodes[OLD_RELEASE] + tally->episodes[NEW_RELEASE];
    if (isnan(share) || !crashes) {
        json_object_update_new(object, json_pack("{sn sn}", "ratio", "interval"));
        return;
    }
    struct rate_ratio ratio =
        rate_ratio_of(episodes * tally->crashes[NEW_RELEASE] / crashes, episodes, share);
    json_object_update_new(object,
                           json_pack("{so s[oo]}", "ratio", number_json(ratio.estimate), "interval",
                                     number_json(ratio.interval.low), number_json(ratio.interval.high)));
}

static json_t *cluster_json(const struct release_comparison *comparison, const struct compared *cluster,
                            enum cluster_state state)
{
    json_t *row = json_pack(
        "{ss ss ss ss sI sI so so}", "id", table_cluster_id(comparison->table, cluster->cluster), "signature",
        crash_text(comparison->table, CRASH_CLUSTER, cluster->cluster), "state", cluster_state_name(state),
        "change", CHANGE_NAMES[cluster->change], "old_crashes", (json_int_t)cluster->crashes[OLD_RELEASE],
        "new_crashes", (json_int_t)cluster->crashes[NEW_RELEASE], "old_rate",
        rate_json(comparison, cluster, OLD_RELEASE), "new_rate", rate_json(comparison, cluster, NEW_RELEASE));
    add_ratio(row, cluster, new_share(comparison));
    return row;
}

static json_t *side_json(const struct release_comparison *comparison, const struct compared *total,
                         enum release_side side)
{
    double exposure = comparison->exposure.hours[side];
    return json_pack("{ss sI so so}", "release", comparison->pair.names[side], "crashes",
                     (json_int_t)total->crashes[side], "exposure", number_json(exposure > 0 ? exposure : NAN),
                     "rate", rate_json(comparison, total, side));
}

/* Lists them change by change, the largest first. */
static void add_clusters(json_t *result, const struct release_comparison *comparison,
                         const compared_list *clusters, struct comparison_request request,
                         const uint8_t *states)
{
    json_t *rows = json_array(), *changes = json_object();
    size_t until = request.from + MIN(request.count, SIZE_MAX - request.from);
    bool more = false;
    for (enum cluster_change change = CLUSTER_NEW; change < CLUSTER_CHANGES; change++) {
        GUARD(shortlist_release) struct shortlist largest = {.until = until};
        size_t count = 0;
        FOR_EACH (each, clusters) {
            if (each->change != change)
                continue;
            int64_t crashes = (int64_t)each->crashes[OLD_RELEASE] + each->crashes[NEW_RELEASE];
            shortlist_offer(&largest,
                            (struct rank){-crashes, each->cluster, (uint32_t)(each - clusters->items)});
            count++;
        }
        shortlist_finish(&largest, request.from);
        FOR_EACH (rank, &largest.ranks) {
            const struct compared *cluster = &clusters->items[rank->index];
            json_array_append_new(rows, cluster_json(comparison, cluster, states[cluster->cluster]));
        }
        json_object_set_new(changes, CHANGE_NAMES[change], json_integer((json_int_t)count));
        more |= count > until;
    }
    json_object_update_new(result,
                           json_pack("{so so sb}", "changes", changes, "clusters", rows, "more", more));
}

static json_t *summary_json(const struct release_comparison *comparison, const struct compared *total)
{
    json_t *result = json_pack(
        "{ss ss so so}", "basis", comparison->exposure.by_inventory ? "inventory" : "estimate", "unit",
        comparison->exposure.has_fleet ? "host-hour" : "hour", "old",
        side_json(comparison, total, OLD_RELEASE), "new", side_json(comparison, total, NEW_RELEASE));
    add_ratio(result, total, new_share(comparison));
    return result;
}

/* A release without crashes can be compared only if the inventory shows that it ran. */
static bool check_names(const struct release_comparison *comparison, const struct compared *total,
                        struct error *error)
{
    const struct release_pair *pair = &comparison->pair;
    if (text_equal(pair->names[OLD_RELEASE], pair->names[NEW_RELEASE]))
        return failure(error, "name two different releases");
    for (enum release_side side = OLD_RELEASE; side < RELEASE_SIDES; side++) {
        if (total->crashes[side] || comparison->exposure.by_inventory)
            continue;
        GUARD(vector_release)
        member_list unfiltered = members_with(comparison->table, CRASH_RELEASE, pair->numbers[side]);
        if (!unfiltered.count)
            return failure(error, "no crash is of the release '%.200s'", pair->names[side]);
    }
    return true;
}

json_t *releases_compare(struct store *store, const struct crash_table *table, const member_list *members,
                         struct comparison_request request, bool *is_unknown, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) compared_list clusters = {0};
    struct release_comparison comparison = {table, {{request.old, request.new}}};
    struct release_pair *pair = &comparison.pair;
    struct compared total = {0};
    *is_unknown = false;
    const uint8_t *states = cluster_states(&arena, table, store, error);
    if (!states || !name_number(store, request.old, &pair->numbers[OLD_RELEASE], error) ||
        !name_number(store, request.new, &pair->numbers[NEW_RELEASE], error))
        return NULL;
    GUARD(vector_release) member_list compared = members_with_room(members->count);
    if (!release_exposure_of(store, table, members, &compared, pair, &comparison.exposure, error))
        return NULL;
    tally_clusters(&comparison, &compared, &clusters, &total);
    *is_unknown = !check_names(&comparison, &total, error);
    if (*is_unknown)
        return NULL;
    FOR_EACH (cluster, &clusters)
        cluster->change = change_of(cluster, new_share(&comparison), clusters.count);
    json_t *result = summary_json(&comparison, &total);
    add_clusters(result, &comparison, &clusters, request, states);
    return result;
}

size_t comparison_unlisted(const json_t *comparison)
{
    size_t count = 0;
    for (enum cluster_change change = CLUSTER_NEW; change < CLUSTER_CHANGES; change++)
        count += (size_t)count_at(json_object_get(comparison, "changes"), CHANGE_NAMES[change]);
    return count - json_array_size(json_object_get(comparison, "clusters"));
}
