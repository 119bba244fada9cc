#include "triage/releases.h"

#include "base/text.h"
#include "epidemiology/listing.h"
#include "epidemiology/words.h"
#include "schema/crashes/decisions.h"
#include "schema/crashes/intern.h"
#include "triage/queries.h"
#include "triage/triage.h"

#define START(name, ...) TRIAGE_QUERY(store, "releases.sql:" name, __VA_ARGS__)

json_t *releases_of_cluster(struct store *store, int64_t cluster, struct error *error)
{
    return rows_array(TRIAGE_QUERY(store, "releases.sql:of_cluster", cluster), error);
}

struct release_tally {
    uint32_t rank; /* from 1, oldest first */
    uint32_t clusters, new_clusters, program, votes;
};

/* A cluster is new in the oldest release that any of its crashes has, whatever the filter. */
static void count_clusters(const struct crash_table *table, const member_list *members,
                           struct release_tally *tallies)
{
    GUARD(free) uint32_t *oldest = must_allocate(column_size(table, CRASH_CLUSTER), sizeof *oldest);
    GUARD(free) uint32_t *previous = must_allocate(column_size(table, CRASH_CLUSTER), sizeof *previous);
    GUARD(vector_release) VECTOR(uint64_t) pairs = {0};
    FOR_EACH_ROW (row, table) {
        uint32_t rank = tallies[crash_value(row, CRASH_RELEASE)].rank,
                 *first = &oldest[crash_value(row, CRASH_CLUSTER)];
        if (rank && (!*first || rank < *first))
            *first = rank;
    }
    FOR_EACH_MEMBER (member, members) {
        uint32_t release = crash_value(member, CRASH_RELEASE), cluster = crash_value(member, CRASH_CLUSTER);
        if (release && previous[cluster] != release)
            *vector_add(&pairs) = (uint64_t)release << 32 | cluster;
        previous[cluster] = release;
    }
    vector_sort(&pairs, by_leading_key);
    for (size_t i = 0; i < pairs.count; i++) {
        if (i && pairs.items[i] == pairs.items[i - 1])
            continue;
        struct release_tally *tally = &tallies[pairs.items[i] >> 32];
        tally->clusters++;
        tally->new_clusters += oldest[(uint32_t)pairs.items[i]] == tally->rank;
    }
}

/* Boyer and Moore's vote, which finds the majority if there is one. */
static void elect_programs(const member_list *members, struct release_tally *tallies)
{
    FOR_EACH_MEMBER (member, members) {
        struct release_tally *tally = &tallies[crash_value(member, CRASH_RELEASE)];
        if (!tally->votes)
            tally->program = crash_value(member, CRASH_PROGRAM);
        tally->votes += tally->program == crash_value(member, CRASH_PROGRAM) ? 1 : -1;
    }
}

json_t *releases_of(struct store *store, const struct crash_table *table, const member_list *members,
                    struct error *error)
{
    size_t size = column_size(table, CRASH_RELEASE);
    GUARD(free) struct release_tally *tallies = must_allocate(size, sizeof *tallies);
    GUARD(vector_release) number_list order = {0};
    if (!query_numbers(START("in_order"), &order, error))
        return NULL;
    for (size_t i = 0; i < order.count; i++)
        if ((size_t)order.items[i] < size)
            tallies[order.items[i]].rank = (uint32_t)i + 1;
    count_clusters(table, members, tallies);
    elect_programs(members, tallies);
    GUARD(groups_release) group_list groups = groups_of(table, members, CRASH_RELEASE);
    FOR_EACH (group, &groups)
        group->place = tallies[group->value].rank;
    groups_keep(&groups, BY_PLACE, false, 0, groups.count);
    json_t *rows = json_array();
    FOR_EACH (group, &groups) {
        const struct release_tally *tally = &tallies[group->value];
        json_t *row = json_pack("{ss ss? sI sI}", "release", crash_text(table, CRASH_RELEASE, group->value),
                                "program", crash_text(table, CRASH_PROGRAM, tally->program), "clusters",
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

struct naming {
    struct store *store;
    const char *release;
    int64_t name;
    bool replace, changed_crashes;
    json_t *kept;
};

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
    if (!query_run(START("name_build", build_id, naming->release), error))
        return false;
    struct query query = START("name_crashes", build_id, naming->name, former);
    return query_change(query, &naming->changed_crashes, error);
}

/* Crashes that came before their release was known may turn out to have regressed a cluster. */
static bool review_crashes(struct store *store, int64_t name, struct error *error)
{
    GUARD(vector_release) number_list clusters = {0};
    if (!query_run(TRIAGE_QUERY(store, "releases.sql:date", name, time_now()), error) ||
        !query_numbers(START("awaited"), &clusters, error))
        return false;
    FOR_EACH (cluster, &clusters)
        if (!decision_review(store, *cluster, error))
            return false;
    return store_mark_changed(store, error);
}

json_t *release_name_builds(struct store *store, const char *release, const text_list *build_ids,
                            bool replace, struct error *error)
{
    GUARD(json_decref) json_t *kept = json_array();
    struct naming naming = {store, release, .replace = replace, .kept = kept};
    forget_numbers(store);
    if (!intern_name(store, release, &naming.name, error))
        return NULL;
    FOR_EACH (build_id, build_ids)
        if (!name_build(&naming, *build_id, error))
            return NULL;
    if (naming.changed_crashes && !review_crashes(store, naming.name, error))
        return NULL;
    return TAKE(kept);
}
