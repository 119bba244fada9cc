/* Decisions follow crashes one at a time (schema/crashes/decisions.h), and what happens depends only on a
 * crash's two clusters, its builds and release, and whether it came before or after a decision. So of the
 * crashes that are alike in those, the first and the last speak for all. They are moved in the old tables,
 * just before the drafts replace those. */
#include "schema/rejudge/plan.h"

/* Marks the clusters that have a decision, or may be given one. */
static bool mark_decided(struct plan *plan, bool *decided)
{
    struct query query = PLAN_QUERY(plan, "decided");
    bool has_spread = false;
    while (query_next(&query))
        decided[column_integer(&query, 0)] = has_spread = true;
    while (has_spread) {
        has_spread = false;
        FOR_EACH (each, &plan->fates) {
            const struct fate *fate = *each;
            bool *destination = &decided[fate->planned[JUDGED_CLUSTER]];
            if (fate->crashes && decided[fate->stored[JUDGED_CLUSTER]] && !*destination)
                *destination = has_spread = true;
        }
    }
    return query_finish(&query, plan->error);
}

struct crash_span {
    int64_t first, last;
};

static void choose_crashes(const struct plan *plan, const bool *decided, number_list *chosen)
{
    GUARD(map_release) struct map spans = {0};
    for (int64_t crash = plan->first; crash <= plan->last; crash++) {
        const struct fate *fate = fate_of(plan, crash);
        if (!fate || !decided[fate->planned[JUDGED_CLUSTER]] || !fate_changes_row(fate))
            continue;
        int64_t origin = fate->stored[JUDGED_CLUSTER];
        int64_t key[] = {decided[origin] ? origin : 0, fate->planned[JUDGED_CLUSTER],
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
    GUARD(free) bool *decided = must_allocate(plan->clusters.count, sizeof *decided);
    GUARD(vector_release) number_list chosen = {0};
    if (!mark_decided(plan, decided))
        return false;
    choose_crashes(plan, decided, &chosen);
    FOR_EACH (crash, &chosen) {
        bool changed;
        if (!crash_rejudge(plan->store, *crash, plan->rejudging->judges[0], &changed, plan->error))
            return false;
        fate_of(plan, *crash)->moved_directly++;
    }
    FOR_EACH (each, &plan->fates) {
        int64_t origin = (*each)->stored[JUDGED_CLUSTER];
        if (!(*each)->crashes || !decided[origin] || plan->clusters.items[origin].has_crashes)
            continue;
        decided[origin] = false;
        if (!query_run(PLAN_QUERY(plan, "drop_decision", origin), plan->error))
            return false;
    }
    return true;
}
