#include "triage/releases.h"

#include "base/text.h"
#include "epidemiology/listing.h"
#include "epidemiology/words.h"
#include "schema/crashes/decisions.h"
#include "schema/crashes/intern.h"
#include "triage/queries.h"
#include "triage/triage.h"

#define START(name, ...) TRIAGE_QUERY(store, "releases.sql:" name, __VA_ARGS__)

/* By the number of its name, each release's place in their order, from 1. NULL on failure. */
static const uint32_t *rank_releases(struct arena *arena, struct store *store,
                                     const struct crash_table *table, struct error *error)
{
    size_t size = column_size(table, CRASH_RELEASE);
    uint32_t *ranks = arena_allocate(arena, size, sizeof *ranks), rank = 0;
    struct query query = START("in_order");
    while (query_next(&query))
        if ((size_t)column_integer(&query, 0) < size)
            ranks[column_integer(&query, 0)] = ++rank;
    return query_finish(&query, error) ? ranks : NULL;
}

/* The caller releases the list. */
static group_list releases_in_order(const struct crash_table *table, const member_list *members,
                                    const uint32_t *ranks, bool oldest_first)
{
    group_list groups = groups_of(table, members, CRASH_RELEASE);
    FOR_EACH (group, &groups)
        group->place = ranks[group->value];
    groups_keep(&groups, BY_PLACE, oldest_first, 0, groups.count);
    return groups;
}

json_t *release_names(struct store *store, struct error *error)
{
    GUARD(json_decref) json_t *names = json_array();
    struct query query = START("in_order");
    while (query_next(&query))
        json_array_insert_new(names, 0, json_pack("{ss}", "release", column_text(&query, 1)));
    return query_finish(&query, error) ? TAKE(names) : NULL;
}

json_t *releases_of_cluster(struct store *store, const struct crash_table *table, const member_list *members,
                            struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const uint32_t *ranks = rank_releases(&arena, store, table, error);
    if (!ranks)
        return NULL;
    GUARD(groups_release) group_list groups = releases_in_order(table, members, ranks, true);
    json_t *rows = json_array();
    FOR_EACH (group, &groups) {
        json_t *row = json_pack("{ss}", "release", crash_text(table, CRASH_RELEASE, group->value));
        set_counts(row, group);
        json_array_append_new(rows, row);
    }
    return rows;
}

/* By cluster, whatever the filter. */
static const struct release_span *find_spans(struct arena *arena, const struct crash_table *table,
                                             const uint32_t *ranks)
{
    size_t clusters = column_size(table, CRASH_CLUSTER), names = column_size(table, CRASH_RELEASE);
    struct release_span *spans = arena_allocate(arena, clusters, sizeof *spans);
    /* They hold ranks at first. Less one, that of no release wraps around, and is never the least. */
    FOR_EACH_ROW (row, table) {
        struct release_span *span = &spans[crash_value(row, CRASH_CLUSTER)];
        uint32_t rank = ranks[crash_value(row, CRASH_RELEASE)];
        *span = (struct release_span){MIN(span->first - 1, rank - 1) + 1, MAX(span->last, rank)};
    }
    GUARD(free) uint32_t *ranked = must_allocate(names, sizeof *ranked);
    for (uint32_t name = 1; name < names; name++)
        if (ranks[name])
            ranked[ranks[name]] = name;
    for (size_t i = 0; i < clusters; i++)
        spans[i] = (struct release_span){ranked[spans[i].first], ranked[spans[i].last]};
    return spans;
}

const struct release_span *release_spans(struct arena *arena, struct store *store,
                                         const struct crash_table *table, struct error *error)
{
    const uint32_t *ranks = rank_releases(arena, store, table, error);
    return ranks ? find_spans(arena, table, ranks) : NULL;
}

struct release_tally {
    uint32_t clusters, new_clusters;
};

/* A cluster is new in the oldest release that any of its crashes has. */
static void count_clusters(const group_list *releases, const struct release_span *spans,
                           struct release_tally *tallies)
{
    GUARD(free) uint32_t *clusters = groups_distinct(releases, CRASH_CLUSTER);
    const uint32_t *cluster = clusters;
    FOR_EACH (release, releases) {
        struct release_tally *tally = &tallies[release - releases->items];
        for (; *cluster; cluster++) {
            tally->clusters++;
            tally->new_clusters += spans[*cluster].first == release->value;
        }
        cluster++;
    }
}

json_t *releases_of(struct store *store, const struct crash_table *table, const member_list *members,
                    struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const uint32_t *ranks = rank_releases(&arena, store, table, error);
    if (!ranks)
        return NULL;
    GUARD(groups_release) group_list groups = releases_in_order(table, members, ranks, false);
    struct release_tally *tallies = arena_allocate(&arena, groups.count, sizeof *tallies);
    count_clusters(&groups, find_spans(&arena, table, ranks), tallies);
    json_t *rows = json_array();
    FOR_EACH (group, &groups) {
        const struct release_tally *tally = &tallies[group - groups.items];
        json_t *row = json_pack("{ss ss? sI sI}", "release", crash_text(table, CRASH_RELEASE, group->value),
                                "program", crash_text(table, CRASH_PROGRAM, group->majority), "clusters",
                                (json_int_t)tally->clusters, "new_clusters", (json_int_t)tally->new_clusters);
        set_counts(row, group);
        json_array_append_new(rows, row);
    }
    return rows;
}

bool release_check(const char *release, struct error *error)
{
    if (!release || !*release)
        return failure(error, "a release needs a name");
    return change_check_text("release", release, RELEASE_MOST_BYTES, error);
}

enum { CRASHES_A_STEP = 2000 };

struct naming {
    struct store *store;
    const char *release;
    bool replace, has_crashes;
    json_t *kept;
};

static bool name_range(struct naming *naming, const char *build_id, const char *former, int64_t first,
                       struct error *error)
{
    struct store *store = naming->store;
    int64_t name, last = first + CRASHES_A_STEP - 1;
    bool changed = false;
    if (!intern_name(store, naming->release, &name, error) ||
        !query_change(START("name_crashes", build_id, name, former, first, last), &changed, error))
        return false;
    return !changed || (query_run(START("date", name, time_now(), first, last), error) &&
                        store_mark_changed(store, error));
}

/* More crashes may arrive between its turns. */
static bool name_crashes(struct naming *naming, const char *build_id, const char *former, struct error *error)
{
    struct store *store = naming->store;
    for (int64_t next = 0;; next += CRASHES_A_STEP) {
        if (!store_take_turn(store, error))
            return false;
        struct query query = START("span", build_id);
        bool has_crashes = query_next(&query);
        int64_t last = has_crashes ? column_integer(&query, 1) : -1;
        next = has_crashes ? MAX(next, column_integer(&query, 0)) : next;
        naming->has_crashes |= has_crashes;
        if (!query_finish(&query, error) ||
            (next <= last && !name_range(naming, build_id, former, next, error)))
            return false;
        if (next + CRASHES_A_STEP > last)
            return true;
    }
}

static bool name_build(struct naming *naming, const char *build_id, struct error *error)
{
    struct store *store = naming->store;
    GUARD(arena_release) struct arena arena = {0};
    const char *former;
    if (!query_text(START("of_build", build_id), &arena, &former, error))
        return false;
    if (text_equal(former, naming->release))
        return true;
    if (former && !naming->replace) {
        json_array_append_new(naming->kept, json_pack("{ss ss}", "build_id", build_id, "release", former));
        return true;
    }
    /* The build is named last, so that a run that was cut short can be repeated. */
    return name_crashes(naming, build_id, former, error) &&
           query_run(START("name_build", build_id, naming->release), error);
}

/* Crashes that came before their release was known may turn out to have regressed a cluster. */
static bool review_crashes(struct store *store, struct error *error)
{
    GUARD(vector_release) number_list clusters = {0};
    if (!query_numbers(START("awaited"), &clusters, error))
        return false;
    FOR_EACH (cluster, &clusters)
        if (!decision_review(store, *cluster, error))
            return false;
    return true;
}

json_t *release_name_builds(struct store *store, const char *release, const text_list *build_ids,
                            bool replace, struct error *error)
{
    GUARD(json_decref) json_t *kept = json_array();
    struct naming naming = {store, release, .replace = replace, .kept = kept};
    if (!store_begin(store, error))
        return NULL;
    forget_numbers(store);
    FOR_EACH (build_id, build_ids)
        if (!name_build(&naming, *build_id, error))
            return NULL;
    if (naming.has_crashes && !review_crashes(store, error))
        return NULL;
    return store_commit(store, error) ? TAKE(kept) : NULL;
}
