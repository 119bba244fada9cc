#include "schema/rejudge/plan.h"

/* So many crashes can be changed, or judged and staged, in about a tenth of a second. */
enum { FEW_CRASHES = 1500 };

static void plan_release_guard(struct plan *plan)
{
    FOR_EACH (fate, &plan->fates)
        vector_release(&(*fate)->passed);
    vector_release(&plan->fates);
    vector_release(&plan->edited);
    vector_release(&plan->retied);
    vector_release(&plan->clusters);
    vector_release(&plan->moves);
    map_release(&plan->fate_by_key);
    map_release(&plan->fate_by_facts);
    arena_release(&plan->arena);
    free(plan->fate_of);
    free(plan->copy_crashes);
    free(plan->copy_clusters);
}

static bool start(struct plan *plan)
{
    struct query query = PLAN_QUERY(plan, "start");
    if (query_next(&query)) {
        plan->first = column_integer(&query, 0);
        plan->last = plan->first - 1;
        plan->edit = column_integer(&query, 1);
        plan->has_groupings = column_integer(&query, 2);
        plan->has_splits = column_integer(&query, 3);
    }
    return query_finish(&query, plan->error) && plan_add_functions(plan) && groupings_hide(plan);
}

/* Finds the crashes of the next round. The log of edits keeps only the latest, so it may have `lost` some. */
static bool find_work(struct plan *plan, bool *lost)
{
    int64_t seen = plan->edit;
    plan->last_before = plan->last;
    plan->edited.count = 0;
    struct query query = PLAN_QUERY(plan, "progress");
    if (query_next(&query)) {
        plan->last = MAX(plan->last, column_integer(&query, 0));
        *lost = column_integer(&query, 1) > seen + 1;
        plan->edit = column_integer(&query, 2);
    }
    return query_finish(&query, plan->error) &&
           query_numbers(PLAN_QUERY(plan, "edited", seen, plan->first, plan->last_before), &plan->edited,
                         plan->error);
}

static int64_t count_crashes(const struct plan *plan, bool (*is_counted)(const struct fate *fate))
{
    int64_t count = 0;
    FOR_EACH (fate, &plan->fates)
        if (!is_counted || is_counted(*fate))
            count += (*fate)->crashes;
    return count;
}

static bool run_round(struct plan *plan, bool *lost)
{
    if (!plan_judge(plan) || !plan_place(plan))
        return false;
    if (!plan->copy_crashes && (plan->keeps_lock || count_crashes(plan, fate_needs_writing) <= FEW_CRASHES))
        return true;
    bool regroups = count_crashes(plan, fate_regroups);
    if (!plan->copy_crashes) {
        plan->regroups = regroups;
        if (!plan_make_drafts(plan))
            return false;
    }
    /* A crash that has come since needs drafts that were not made. */
    *lost = regroups && !plan->regroups;
    if (*lost)
        return true;
    return plan_stage_crashes(plan) && plan_stage_clusters(plan);
}

/* Ends with the lock held. Against writers that keep up with it, it takes ever more work into the last round.
 */
static bool run_rounds(struct plan *plan, bool *lost)
{
    for (int64_t most = FEW_CRASHES; !plan->keeps_lock && !*lost; most += most / 4) {
        if (!store_commit(plan->store, plan->error) || !store_begin(plan->store, plan->error) ||
            !find_work(plan, lost))
            return false;
        if (*lost)
            return true;
        plan->keeps_lock = plan->last - plan->last_before + (int64_t)plan->edited.count <= most;
        if (!plan->keeps_lock && !store_commit(plan->store, plan->error))
            return false;
        if (!run_round(plan, lost))
            return false;
    }
    return true;
}

static bool write_tables(struct plan *plan)
{
    if (plan->copy_crashes)
        return PLAN_RUN(plan, "start_readers_afresh") && drafts_exchange(plan->store, plan->error);
    plan->regroups = count_crashes(plan, fate_regroups) || plan->retied.count;
    return plan_stage_crashes(plan) && plan_stage_clusters(plan);
}

static bool take_effect(struct plan *plan)
{
    if (!count_crashes(plan, fate_needs_writing) && !plan->copy_crashes)
        return groupings_uncover(plan);
    if (!write_tables(plan) || (plan->regroups && plan->has_groupings && !PLAN_RUN(plan, "keep_groupings")))
        return false;
    return groupings_uncover(plan) && plan_note_moves(plan) && plan_share_trails(plan) &&
           plan_carry_decisions(plan) && store_mark_changed(plan->store, plan->error);
}

/* With `lost`, it must be made again. */
static bool attempt(struct plan *plan, struct reclassification *counts, bool *lost)
{
    *lost = false;
    if (!drafts_drop(plan->store, plan->error) || !start(plan) || !run_rounds(plan, lost))
        return false;
    if (*lost)
        return groupings_uncover(plan) && store_commit(plan->store, plan->error);
    *counts = (struct reclassification){count_crashes(plan, NULL), count_crashes(plan, fate_changes_row)};
    return take_effect(plan);
}

bool crashes_rejudge(struct store *store, const struct rejudging *rejudging, struct reclassification *counts,
                     struct error *error)
{
    for (bool lost = true; lost;) {
        GUARD(plan_release) struct plan plan = {store, rejudging, error};
        if (attempt(&plan, counts, &lost))
            continue;
        store_rollback(store);
        plan.error = NULL;
        bool unwanted UNUSED = groupings_uncover(&plan) && drafts_drop(store, NULL);
        store_rollback(store);
        return false;
    }
    return true;
}
