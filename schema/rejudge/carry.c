/* Decisions follow crashes one at a time (schema/crashes/decisions.h), and what happens depends only on a
 * crash's two clusters, its builds and release, and whether it came before or after a decision. So of the
 * crashes that are alike in those, the first and the last speak for all. They are moved in the old tables,
 * just before the drafts replace those. */
#include "schema/crashes/decisions.h"
#include "schema/rejudge/plan.h"

enum { SEVERAL_SOURCES = -1 };

struct carried_cluster {
    bool has_decision, is_resolved;
    int64_t last_crash; /* of its decision */
    int64_t source;     /* the cluster that its crashes come from */
    /* It may come by a decision otherwise than by a plain copy, so its crashes are moved one at a time. */
    bool is_involved;
    bool needs_tests; /* a decision that it gets might not hold for all its crashes */
};

static bool read_decisions(struct plan *plan, struct carried_cluster *clusters, bool *any)
{
    struct query query = PLAN_QUERY(plan, "decided");
    while (query_next(&query)) {
        clusters[column_integer(&query, 0)] = (struct carried_cluster){
            true, column_integer(&query, 1), column_integer(&query, 2), .is_involved = true};
        *any = true;
    }
    return query_finish(&query, plan->error);
}

static void find_sources(const struct plan *plan, struct carried_cluster *clusters)
{
    for (int64_t crash = plan->first; crash <= plan->last; crash++) {
        const struct fate *fate = fate_of(plan, crash);
        if (!fate)
            continue;
        int64_t origin = fate->stored[JUDGED_CLUSTER];
        struct carried_cluster *from = &clusters[origin], *to = &clusters[fate->planned[JUDGED_CLUSTER]];
        bool changes_library = fate->stored[JUDGED_LIBRARY] != fate->planned[JUDGED_LIBRARY];
        to->source = !to->source || to->source == origin ? origin : SEVERAL_SOURCES;
        to->needs_tests |= from->is_resolved && (crash > from->last_crash || changes_library);
        from->needs_tests = true;
    }
}

/* A cluster that had no crashes and gets them all from one other simply takes that one's decision. */
static bool takes_copy(const struct carried_cluster *clusters, const struct carried_cluster *cluster)
{
    return !cluster->has_decision && !cluster->needs_tests && cluster->source > 0 &&
           clusters[cluster->source].has_decision;
}

static void spread_involvement(const struct plan *plan, struct carried_cluster *clusters)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        FOR_EACH (each, &plan->fates) {
            const struct fate *fate = *each;
            struct carried_cluster *to = &clusters[fate->planned[JUDGED_CLUSTER]];
            if (fate->crashes && clusters[fate->stored[JUDGED_CLUSTER]].is_involved && !to->is_involved &&
                !takes_copy(clusters, to))
                to->is_involved = has_spread = true;
        }
    }
}

struct crash_span {
    int64_t first, last;
};

static void choose_crashes(const struct plan *plan, const struct carried_cluster *clusters,
                           number_list *chosen)
{
    GUARD(map_release) struct map spans = {0};
    for (int64_t crash = plan->first; crash <= plan->last; crash++) {
        const struct fate *fate = fate_of(plan, crash);
        if (!fate || !clusters[fate->planned[JUDGED_CLUSTER]].is_involved || !fate_changes_row(fate))
            continue;
        int64_t origin = fate->stored[JUDGED_CLUSTER];
        int64_t key[] = {clusters[origin].is_involved ? origin : 0, fate->planned[JUDGED_CLUSTER],
                         fate->planned[JUDGED_LIBRARY], fate->build, fate->release};
        struct map_entry *entry = map_add(&spans, key, sizeof key);
        struct crash_span *span = entry->value = entry->value ?: arena_allocate(&spans.keys, 1, sizeof *span);
        *span = (struct crash_span){span->first ?: crash, crash};
    }
    for (struct map_entry *entry = NULL; (entry = map_next(&spans, entry));) {
        const struct crash_span *span = entry->value;
        *vector_add(chosen) = span->first;
        if (span->last != span->first)
            *vector_add(chosen) = span->last;
    }
    vector_sort(chosen, by_leading_key);
}

bool plan_carry_decisions(struct plan *plan)
{
    GUARD(free) struct carried_cluster *clusters = must_allocate(plan->clusters.count, sizeof *clusters);
    GUARD(vector_release) number_list chosen = {0};
    bool any = false;
    if (!read_decisions(plan, clusters, &any))
        return false;
    if (!any)
        return true;
    find_sources(plan, clusters);
    spread_involvement(plan, clusters);
    for (size_t number = 1; number < plan->clusters.count; number++)
        if (takes_copy(clusters, &clusters[number]) &&
            !decision_copy(plan->store, clusters[number].source, (int64_t)number, plan->error))
            return false;
    choose_crashes(plan, clusters, &chosen);
    FOR_EACH (crash, &chosen) {
        bool changed;
        if (!crash_rejudge(plan->store, *crash, plan->rejudging->judges[0], &changed, plan->error))
            return false;
        fate_of(plan, *crash)->moved_directly++;
    }
    /* The table's indexes of clusters will serve the draft, so its rows must be as these are now. */
    plan->edited.count = 0;
    FOR_EACH (crash, &chosen)
        *vector_add(&plan->edited) = *crash;
    if (!plan->regroups)
        return plan_stage_crashes(plan);
    FOR_EACH (each, &plan->fates) {
        int64_t origin = (*each)->stored[JUDGED_CLUSTER];
        if (!(*each)->crashes || !clusters[origin].is_involved || plan->clusters.items[origin].has_crashes)
            continue;
        clusters[origin].is_involved = false;
        if (!query_run(PLAN_QUERY(plan, "drop_decision", origin), plan->error))
            return false;
    }
    return true;
}
