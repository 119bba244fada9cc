#include "base/text.h"
#include "epidemiology/words.h"
#include "rules/classifier.h"
#include "schema/crashes/clusters.h"
#include "triage/queries.h"
#include "triage/regroup.h"
#include "triage/undo.h"

#include <inttypes.h>

#define SQL(name, ...) TRIAGE_QUERY(store, name, __VA_ARGS__)

enum { MOST_STACKS = 10000 };

/* A cluster's parts for each number of functions beyond the rules' own. */
struct division {
    json_t *parts[SPLIT_MOST_FUNCTIONS + 1]; /* {signature: crashes} */
    int64_t present;                         /* the number that the cluster has, from earlier splits */
};

static void division_release_guard(struct division *division)
{
    for (size_t more = 0; more < COUNT_OF(division->parts); more++)
        json_decref(division->parts[more]);
}

static bool add_stack(struct division *division, struct ruleset *ruleset, struct record *record,
                      int64_t crashes, struct error *error)
{
    const char *stored = record->signature;
    if (!ruleset_classify(ruleset, record, error))
        return false;
    int64_t least = 0;
    for (int64_t more = SPLIT_MOST_FUNCTIONS; more >= 0; more--) {
        const char *signature = ruleset_longer_signature(ruleset, record, (size_t)more);
        count_member(division->parts[more], signature, crashes);
        if (text_equal(signature, stored))
            least = more;
    }
    division->present = MAX(division->present, least);
    return true;
}

static bool divide(struct store *store, struct ruleset *ruleset, int64_t cluster, int64_t most_crashes,
                   struct division *division, struct error *error)
{
    for (size_t more = 0; more < COUNT_OF(division->parts); more++)
        division->parts[more] = json_object();
    GUARD(query_end) struct query query = SQL("split.sql:stacks", cluster, most_crashes, MOST_STACKS);
    while (query_next(&query)) {
        GUARD(record_free) struct record *record = crash_load(store, column_integer(&query, 0), error);
        if (!record || !add_stack(division, ruleset, record, column_integer(&query, 1), error))
            return false;
    }
    return query_finish(&query, error);
}

/* The total that a wish for `functions` comes to. */
static int64_t choose_more(const struct division *division, int64_t functions)
{
    int64_t more = MIN(division->present + MAX(functions, 1), SPLIT_MOST_FUNCTIONS);
    while (!functions && more < SPLIT_MOST_FUNCTIONS && json_object_size(division->parts[more]) < 2)
        more++;
    return more;
}

static int by_crashes(const void *a, const void *b)
{
    const json_t *first = *(json_t *const *)a, *second = *(json_t *const *)b;
    int order = COMPARE(count_at(second, "crashes"), count_at(first, "crashes"));
    return order ?: strcmp(json_member_text(first, "signature"), json_member_text(second, "signature"));
}

json_t *split_preview(struct store *store, struct ruleset *ruleset, int64_t cluster, int64_t functions,
                      int64_t most_crashes, struct error *error)
{
    GUARD(division_release) struct division division = {0};
    GUARD(vector_release) VECTOR(json_t *) parts = {0};
    if (!divide(store, ruleset, cluster, most_crashes, &division, error))
        return NULL;
    int64_t more = choose_more(&division, functions);
    json_t *list = json_array();
    FOR_EACH_KEY (signature, crashes, division.parts[more])
        *vector_add(&parts) = json_pack("{ss sO}", "signature", signature, "crashes", crashes);
    vector_sort(&parts, by_crashes);
    FOR_EACH (part, &parts)
        json_array_append_new(list, *part);
    return json_pack("{sI so}", "functions", (json_int_t)(more - division.present), "parts", list);
}

static enum change_outcome refuse_for(struct store *store, int64_t entry, const char *problem,
                                      struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *summary;
    if (!query_text(SQL("split.sql:summary", entry), &arena, &summary, error))
        return CHANGE_FAILED;
    return change_refuse(error, "%s; first undo change %" PRId64 " (%s)", problem, entry, summary);
}

enum change_outcome split_check(struct store *store, int64_t cluster, struct error *error)
{
    int64_t merge;
    if (!query_number(SQL("split.sql:merge", cluster), &merge, error))
        return CHANGE_FAILED;
    return merge ? refuse_for(store, merge, "a merged cluster cannot be split", error) : CHANGE_MADE;
}

static enum change_outcome split(struct store *store, struct trail_entry entry,
                                 const struct division *division, int64_t functions, struct error *error)
{
    int64_t cluster = entry.subject.cluster, grouping;
    char id[CLUSTER_ID_SIZE];
    if (!cluster_id_of(store, cluster, id, error))
        return CHANGE_FAILED;
    int64_t more = choose_more(division, functions), added = more - division->present;
    size_t parts = json_object_size(division->parts[more]);
    if (parts < 2 && functions)
        return change_refuse(
            error, "its crashes all have the same next %" PRId64 " function%s, so that divides nothing",
            added, plural((uint64_t)added));
    if (parts < 2)
        return change_refuse(error, "its crashes all have the same callers, so no more frames divide it");

    GUARD(free)
    char *summary = must_format("Split %s into %zu clusters by %" PRId64 " more function%s", id, parts, added,
                                plural((uint64_t)added));
    GUARD(json_decref) json_t *facts = json_pack("{ss sI}", "split", id, "functions", (json_int_t)added);
    entry.summary = summary;
    entry.facts = facts;
    if (!trail_add(store, &entry, &grouping, error) ||
        !regroup_add(store, grouping, &(number_list){&cluster, 1}, more, error))
        return CHANGE_FAILED;
    return CHANGE_MADE;
}

static enum change_outcome check_and_split(struct store *store, int64_t cluster, int64_t functions,
                                           const struct change *change, struct error *error)
{
    GUARD(division_release) struct division division = {0};
    GUARD(ruleset_free) struct ruleset *ruleset = ruleset_of_store(store, error);
    if (!ruleset || !cluster_now(store, &cluster, error) ||
        !divide(store, ruleset, cluster, SPLIT_ALL_CRASHES, &division, error))
        return CHANGE_FAILED;
    struct trail_entry entry = {TRAIL_SPLIT, {cluster}, change->author};
    enum change_outcome outcome = change_begin(store, change, error);
    if (outcome == CHANGE_MADE)
        outcome = change_check_revision(store, change, &entry, error);
    if (outcome == CHANGE_MADE)
        outcome = split_check(store, cluster, error);
    return outcome == CHANGE_MADE ? split(store, entry, &division, functions, error) : outcome;
}

enum change_outcome triage_split(struct store *store, int64_t cluster, int64_t functions,
                                 const struct change *change, struct error *error)
{
    if (functions < 0 || functions > SPLIT_MOST_FUNCTIONS)
        return change_refuse(error, "a split adds from 1 to %d functions", SPLIT_MOST_FUNCTIONS);
    GUARD(store_end_job) struct store *job = regroup_begin(store, error);
    enum change_outcome outcome =
        job ? check_and_split(store, cluster, functions, change, error) : CHANGE_FAILED;
    return change_finish(store, outcome, error);
}

enum change_outcome undo_split(const struct undoing *undoing, struct error *error)
{
    struct store *store = undoing->store;
    int64_t later;
    if (!query_number(SQL("split.sql:built_upon", undoing->number), &later, error))
        return CHANGE_FAILED;
    if (later)
        return refuse_for(store, later, "one of its parts has been merged or split since", error);
    return regroup_remove(undoing, NULL, error) ? CHANGE_MADE : CHANGE_FAILED;
}
