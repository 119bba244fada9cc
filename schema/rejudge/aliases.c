/* What schema/crashes/clusters.c does for each crash that changes clusters, worked out for all at once. */
#include "schema/rejudge/plan.h"

enum { CLUSTERS_A_STEP = 2000 };

static int by_clusters(const void *a, const void *b)
{
    const struct planned_move *first = a, *second = b;
    return COMPARE(first->origin, second->origin) ?: COMPARE(first->destination, second->destination);
}

/* Leaves one move for each pair of clusters, in order. */
static void add_up(move_list *moves)
{
    size_t kept = 0;
    vector_sort(moves, by_clusters);
    FOR_EACH (move, moves) {
        if (kept && !by_clusters(&moves->items[kept - 1], move))
            moves->items[kept - 1].crashes += move->crashes;
        else
            moves->items[kept++] = *move;
    }
    moves->count = kept;
}

static void list_moves(struct plan *plan)
{
    plan->moves.count = 0;
    FOR_EACH (each, &plan->fates) {
        const struct fate *fate = *each;
        if (fate->crashes && fate_moves(fate))
            *vector_add(&plan->moves) = (struct planned_move){fate->stored[JUDGED_CLUSTER],
                                                              fate->planned[JUDGED_CLUSTER], fate->crashes};
    }
    add_up(&plan->moves);
}

static bool read_clusters(struct plan *plan)
{
    int64_t last;
    if (!query_number(PLAN_QUERY(plan, "last_cluster"), &last, plan->error))
        return false;
    while (plan->clusters.count <= (size_t)last)
        vector_add(&plan->clusters)->staged = -1;
    FOR_EACH (cluster, &plan->clusters)
        *cluster = (struct planned_cluster){.staged = cluster->staged};
    FOR_EACH (fate, &plan->fates)
        plan->clusters.items[(*fate)->planned[JUDGED_CLUSTER]].has_crashes |= (*fate)->crashes > 0;
    struct query query = PLAN_QUERY(plan, "aliases");
    while (query_next(&query))
        plan->clusters.items[column_integer(&query, 0)].stored = column_integer(&query, 1);
    return query_finish(&query, plan->error);
}

/* A cluster that loses its last crash leads to the one that took most of them. */
static void choose_heirs(struct plan *plan, const move_list *moves)
{
    const struct planned_move *best = NULL;
    FOR_EACH (move, moves) {
        struct planned_cluster *origin = &plan->clusters.items[move->origin];
        if (!best || best->origin != move->origin || move->crashes > best->crashes)
            best = move;
        if (!origin->has_crashes)
            origin->successor = best->destination;
    }
}

/* The cluster that an id will lead to. */
static int64_t end_of(const struct plan *plan, int64_t number)
{
    const struct planned_cluster *clusters = plan->clusters.items;
    if (!clusters[number].has_crashes && !clusters[number].successor && clusters[number].stored)
        number = clusters[number].stored;
    return clusters[number].successor ?: number;
}

/* Crashes that left before this run count too. */
static bool add_earlier_moves(struct plan *plan, move_list *moves)
{
    struct query query = PLAN_QUERY(plan, "earlier_moves");
    while (query_next(&query)) {
        struct planned_move move = {column_integer(&query, 0), end_of(plan, column_integer(&query, 1)),
                                    column_integer(&query, 2)};
        if (plan->clusters.items[move.origin].successor && plan->clusters.items[move.destination].has_crashes)
            *vector_add(moves) = move;
    }
    add_up(moves);
    return query_finish(&query, plan->error);
}

/* A signature that is merged leads to its merge. One that is split keeps leading to one part. */
static void lead_passed_on(struct plan *plan, const struct fate *fate)
{
    for (size_t i = 0; fate->crashes && i < fate->passed.count; i++) {
        struct planned_cluster *cluster = &plan->clusters.items[fate->passed.items[i]];
        bool is_merged = i + 1 == fate->passed.count;
        if (!cluster->has_crashes && (is_merged || (!cluster->successor && !cluster->stored)))
            cluster->successor = fate->planned[JUDGED_CLUSTER];
    }
}

static bool choose_successors(struct plan *plan)
{
    GUARD(vector_release) move_list moves = {0};
    list_moves(plan);
    choose_heirs(plan, &plan->moves);
    FOR_EACH (move, &plan->moves)
        *vector_add(&moves) = *move;
    if (!add_earlier_moves(plan, &moves))
        return false;
    choose_heirs(plan, &moves);
    FOR_EACH (fate, &plan->fates)
        lead_passed_on(plan, *fate);
    FOR_EACH (cluster, &plan->clusters)
        if (!cluster->has_crashes && !cluster->successor && cluster->stored)
            cluster->successor = end_of(plan, cluster->stored);
    return true;
}

static bool stage_range(struct plan *plan, int64_t first, int64_t last)
{
    if (!query_run(PLAN_QUERY(plan, "forget_moves", first, last), plan->error))
        return false;
    struct query write = plan->copy_clusters ? query_start_sql(plan->store, plan->copy_clusters)
                                             : PLAN_QUERY(plan, "set_successors");
    bind_integer(&write, first);
    bind_integer(&write, last);
    return query_run(write, plan->error);
}

static bool is_outdated(const struct plan *plan, size_t number)
{
    if (number >= plan->clusters.count)
        return false;
    const struct planned_cluster *cluster = &plan->clusters.items[number];
    return cluster->successor != (plan->copy_clusters ? cluster->staged : cluster->stored);
}

bool plan_stage_clusters(struct plan *plan)
{
    if (!plan_take_turn(plan) || !read_clusters(plan))
        return false;
    if (!plan->regroups)
        return true;
    if (!choose_successors(plan))
        return false;
    for (size_t first = 1, end; first < plan->clusters.count; first = MAX(end, first + 1)) {
        for (end = first; end < first + CLUSTERS_A_STEP && is_outdated(plan, end); end++)
            plan->clusters.items[end].staged = plan->clusters.items[end].successor;
        if (end > first && !(plan_take_turn(plan) && stage_range(plan, (int64_t)first, (int64_t)end - 1)))
            return false;
    }
    return true;
}

/* Nothing reads the moves of an alias, so only those of clusters that stay are noted. */
bool plan_note_moves(struct plan *plan)
{
    FOR_EACH (move, &plan->moves)
        if (plan->clusters.items[move->origin].has_crashes &&
            !query_run(PLAN_QUERY(plan, "note_move", move->origin, move->destination, move->crashes),
                       plan->error))
            return false;
    return true;
}
