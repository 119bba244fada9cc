/* Decisions follow their crashes (schema/crashes/decisions.h). All crashes move at once, so a cluster gets
 * the decisions that its crashes had before, whatever comes into the clusters that they leave. */
#include "schema/crashes/decisions.h"
#include "schema/rejudge/plan.h"

struct carried_cluster {
    bool had_decision, has_decision;
    bool keeps_crashes, is_set_aside;
};

static bool carry(struct plan *plan, struct carried_cluster *clusters)
{
    FOR_EACH (fate, &plan->fates)
        if ((*fate)->crashes && !fate_moves(*fate))
            clusters[(*fate)->stored[JUDGED_CLUSTER]].keeps_crashes = true;
    FOR_EACH (move, &plan->moves) {
        struct carried_cluster *origin = &clusters[move->origin];
        if (!origin->had_decision || origin->is_set_aside)
            continue;
        if (!decision_set_aside(plan->store, move->origin, origin->keeps_crashes, plan->error))
            return false;
        origin->is_set_aside = true;
        origin->has_decision = origin->keeps_crashes;
    }
    FOR_EACH (move, &plan->moves) {
        struct carried_cluster *destination = &clusters[move->destination];
        if (!clusters[move->origin].had_decision)
            continue;
        if (!decision_take_in(plan->store, move->origin, move->destination, destination->has_decision,
                              plan->error))
            return false;
        destination->has_decision = true;
    }
    return decisions_drop_set_aside(plan->store, plan->error);
}

/* Whether its crashes are under a decision that they have not been tested against. */
static bool needs_test(const struct fate *fate, const struct carried_cluster *clusters)
{
    const struct carried_cluster *cluster = &clusters[fate->planned[JUDGED_CLUSTER]];
    bool changes_library = fate->stored[JUDGED_LIBRARY] != fate->planned[JUDGED_LIBRARY];
    return cluster->has_decision && (fate_moves(fate) || changes_library || !cluster->had_decision);
}

/* A test sees only a crash's builds and release, and whether it came before the decision. */
static void list_newcomers(const struct plan *plan, const struct carried_cluster *clusters,
                           newcomer_list *newcomers)
{
    GUARD(map_release) struct map places = {0};
    FOR_EACH (each, &plan->fates) {
        const struct fate *fate = *each;
        if (!fate->crashes || !needs_test(fate, clusters))
            continue;
        struct newcomers added = {fate->planned[JUDGED_CLUSTER], fate->sample, fate->last,
                                  clusters[fate->stored[JUDGED_CLUSTER]].had_decision};
        int64_t key[] = {added.cluster, added.were_decided, fate->planned[JUDGED_LIBRARY], fate->build,
                         fate->release};
        struct map_entry *entry = map_add(&places, key, sizeof key);
        size_t *place = entry->value;
        if (!place) {
            place = entry->value = arena_allocate(&places.keys, 1, sizeof *place);
            *place = newcomers->count;
            *vector_add(newcomers) = added;
        }
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the map holds only places in the list
        newcomers->items[*place].first = MIN(newcomers->items[*place].first, added.first);
        newcomers->items[*place].last = MAX(newcomers->items[*place].last, added.last);
    }
}

bool plan_carry_decisions(struct plan *plan)
{
    GUARD(vector_release) number_list decided = {0};
    GUARD(vector_release) newcomer_list newcomers = {0};
    GUARD(free) struct carried_cluster *clusters = must_allocate(plan->clusters.count, sizeof *clusters);
    if (!query_numbers(PLAN_QUERY(plan, "decided"), &decided, plan->error))
        return false;
    FOR_EACH (cluster, &decided)
        clusters[*cluster].had_decision = clusters[*cluster].has_decision = true;
    if (!carry(plan, clusters))
        return false;
    list_newcomers(plan, clusters, &newcomers);
    return decisions_test_newcomers(plan->store, &newcomers, plan->error);
}

struct trail_link {
    int64_t cluster, entry;
};

/* All are read before any is written, so that no entry travels on through a cluster that it has only just
 * reached. */
bool plan_share_trails(struct plan *plan)
{
    GUARD(vector_release) VECTOR(struct trail_link) links = {0};
    struct query query = PLAN_QUERY(plan, "trails");
    const struct planned_move *moves = plan->moves.items;
    for (size_t next = 0; next < plan->moves.count && query_next(&query);) {
        int64_t cluster = column_integer(&query, 0);
        while (next < plan->moves.count && moves[next].origin < cluster)
            next++;
        for (size_t i = next; i < plan->moves.count && moves[i].origin == cluster; i++)
            *vector_add(&links) = (struct trail_link){moves[i].destination, column_integer(&query, 1)};
    }
    if (!query_finish(&query, plan->error))
        return false;
    FOR_EACH (link, &links)
        if (!query_run(PLAN_QUERY(plan, "link_trail", link->cluster, link->entry), plan->error))
            return false;
    return true;
}
