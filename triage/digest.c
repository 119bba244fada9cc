#include "triage/digest.h"

#include "epidemiology/table/filter.h"
#include "epidemiology/table/groups.h"
#include "epidemiology/words.h"
#include "triage/health.h"
#include "triage/queries.h"
#include "triage/sources.h"
#include "triage/spike.h"

enum { MOST_LISTED = 10 };
enum digest_list { LIST_NEW, LIST_REGRESSED, LIST_SPIKING, LIST_TOP, LIST_NONE };

struct digest_work {
    struct store *store;
    const struct crash_table *table;
    struct window window;
    member_list members;         /* the window's crashes */
    struct spike_counts *counts; /* by cluster */
    uint8_t *lists;              /* each cluster's enum digest_list */
    int64_t crashes_before, clusters;
    struct arena arena;
};

static void digest_work_release_guard(struct digest_work *work)
{
    vector_release(&work->members);
    arena_release(&work->arena);
}

static void count_crashes(struct digest_work *work)
{
    int64_t since = work->window.since, before = since - (work->window.until - since);
    size_t size = column_size(work->table, CRASH_CLUSTER);
    work->counts = arena_allocate(&work->arena, size, sizeof *work->counts);
    for (size_t cluster = 0; cluster < size; cluster++)
        work->counts[cluster].first = INT64_MAX;
    work->members = members_with_room(work->table->count);
    FOR_EACH_ROW (row, work->table) {
        struct spike_counts *counts = &work->counts[crash_value(row, CRASH_CLUSTER)];
        int64_t time = time_of(row);
        if (time < 0)
            continue;
        bool within = time >= since && time <= work->window.until;
        counts->first = MIN(counts->first, time);
        counts->before += time < since && time >= since - SPIKE_PAST;
        counts->within += within;
        work->crashes_before += time < since && time >= before;
        members_offer(&work->members, row, within);
    }
}

static enum digest_list list_of(const struct digest_work *work, struct spike_counts counts)
{
    if (counts.first >= work->window.since)
        return LIST_NEW;
    return surge_in(counts, work->window.since, work->window.until).is_spike ? LIST_SPIKING : LIST_TOP;
}

static bool sort_clusters(struct digest_work *work, struct error *error)
{
    size_t size = column_size(work->table, CRASH_CLUSTER);
    const uint8_t *states = cluster_states(&work->arena, work->table, work->store, error);
    if (!states)
        return false;
    work->lists = arena_allocate(&work->arena, size, 1);
    for (size_t cluster = 0; cluster < size; cluster++) {
        bool crashed = work->counts[cluster].within > 0;
        work->clusters += crashed;
        work->lists[cluster] =
            crashed && states[cluster] != STATE_IGNORED ? list_of(work, work->counts[cluster]) : LIST_NONE;
    }
    struct query query = TRIAGE_QUERY(work->store, "digest.sql:regressed", work->window.since);
    while (query_next(&query))
        if ((size_t)column_integer(&query, 0) < size)
            work->lists[column_integer(&query, 0)] = LIST_REGRESSED;
    return query_finish(&query, error);
}

static bool add_list(json_t *digest, const struct digest_work *work, enum digest_list list,
                     struct error *error)
{
    static const char *const KEYS[LIST_NONE][2] = {{"new", "new_count"},
                                                   {"regressed", "regressed_count"},
                                                   {"spiking", "spiking_count"},
                                                   {"top", "top_count"}};
    GUARD(groups_release) group_list clusters = {.table = work->table, .column = CRASH_CLUSTER};
    for (uint32_t cluster = 1; cluster < column_size(work->table, CRASH_CLUSTER); cluster++)
        if (work->lists[cluster] == list)
            *vector_add(&clusters) = (struct crash_group){cluster, work->counts[cluster].within};
    json_t *rows = json_array();
    json_object_set_new(digest, KEYS[list][0], rows);
    json_object_set_new(digest, KEYS[list][1], json_integer((json_int_t)clusters.count));
    clusters.members = clusters.count ? &work->members : NULL;
    groups_keep(&clusters, BY_CRASHES, false, 0, MOST_LISTED);
    FOR_EACH (cluster, &clusters) {
        struct query query = TRIAGE_QUERY(work->store, "digest.sql:cluster", cluster->crashes,
                                          cluster->spread, cluster->value);
        if (json_array_append_new(rows, first_row(query, error)))
            return false;
    }
    return true;
}

static bool add_totals(json_t *digest, const struct digest_work *work, struct error *error)
{
    GUARD(groups_release) group_list hosts = groups_of(work->table, &work->members, CRASH_HOST);
    int64_t failures = 0;
    if (!query_number(TRIAGE_QUERY(work->store, "digest.sql:failures", work->window.since), &failures, error))
        return false;
    count_member(digest, "crashes", (int64_t)work->members.count);
    count_member(digest, "crashes_before", work->crashes_before);
    count_member(digest, "hosts", (int64_t)hosts.count);
    count_member(digest, "clusters", work->clusters);
    count_member(digest, "failures", failures);
    return true;
}

static bool add_member(json_t *digest, const char *key, json_t *value)
{
    return value && !json_object_set_new(digest, key, value);
}

json_t *digest_since(struct store *store, const struct crash_table *table, int64_t since, struct error *error)
{
    int64_t now = time_now() / SECOND * SECOND;
    /* Hosts' clocks run a little ahead of this one. */
    GUARD(digest_work_release)
    struct digest_work work = {store, table, {since / SECOND * SECOND, now + MINUTE}};
    GUARD(json_decref)
    json_t *digest = json_pack("{so so}", "since", time_json(work.window.since), "until", time_json(now));
    count_crashes(&work);
    if (!sort_clusters(&work, error) || !add_totals(digest, &work, error))
        return NULL;
    for (enum digest_list list = LIST_NEW; list < LIST_NONE; list++)
        if (!add_list(digest, &work, list, error))
            return NULL;
    if (!add_member(digest, "sources", sources_health(store, error)))
        return NULL;
    json_object_set_new(digest, "troubles", health_troubles(store_path(store)));
    struct query query = TRIAGE_QUERY(store, "digest.sql:suspects", work.window.since, work.window.until);
    return add_member(digest, "suspects", rows_array(query, error)) ? TAKE(digest) : NULL;
}
