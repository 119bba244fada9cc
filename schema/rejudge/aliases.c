/* What schema/crashes/clusters.c does for each crash that changes clusters, worked out for all at once. */
#include "schema/rejudge/plan.h"

enum { CLUSTERS_A_STEP = 2000 };

struct planned_move {
    int64_t origin, destination, crashes;
};
typedef VECTOR(struct planned_move) move_list;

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

/* Those that cluster_move does not hold yet. */
static void list_moves(const struct plan *plan, move_list *moves)
{
    FOR_EACH (each, &plan->fates) {
        const struct fate *fate = *each;
        struct planned_move move = {fate->stored[JUDGED_CLUSTER], fate->planned[JUDGED_CLUSTER],
                                    fate->crashes - fate->moved_directly};
        if (move.crashes && move.origin != move.destination)
            *vector_add(moves) = move;
    }
    add_up(moves);
}

static bool read_clusters(struct plan *plan)
{
    int64_t last;
    if (!query_number(PLAN_QUERY(plan, "last_cluster"), &last, plan->error))
        return false;
    while (plan->clusters.count <= (size_t)last)
        vector_add(&plan->clusters)->drafted = -1;
    FOR_EACH (cluster, &plan->clusters)
        *cluster = (struct planned_cluster){.drafted = cluster->drafted};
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
    list_moves(plan, &moves);
    choose_heirs(plan, &moves);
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

static bool copy_clusters(struct plan *plan, int64_t first, int64_t last)
{
    struct query copy = query_start_sql(plan->store, plan->copy_clusters);
    bind_integer(&copy, first);
    bind_integer(&copy, last);
    return query_run(copy, plan->error);
}

static bool is_outdated(const struct plan *plan, size_t number)
{
    return number < plan->clusters.count &&
           plan->clusters.items[number].drafted != plan->clusters.items[number].successor;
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
            plan->clusters.items[end].drafted = plan->clusters.items[end].successor;
        if (end == first)
            continue;
        if (!plan_take_turn(plan) || !copy_clusters(plan, (int64_t)first, (int64_t)end - 1) ||
            !query_run(PLAN_QUERY(plan, "forget_moves", (int64_t)first, (int64_t)end - 1), plan->error))
            return false;
    }
    return true;
}

bool plan_share_trails(struct plan *plan)
{
    GUARD(vector_release) move_list moves = {0};
    GUARD(vector_release) number_list with_trail = {0};
    if (!query_numbers(PLAN_QUERY(plan, "with_trail"), &with_trail, plan->error))
        return false;
    if (with_trail.count)
        list_moves(plan, &moves);
    FOR_EACH (move, &moves) {
        const int64_t *nearest = vector_floor(&with_trail, (uint64_t)move->origin);
        if (nearest && *nearest == move->origin &&
            !query_run(query_start(plan->store, schema_assets, "crashes/clusters.sql:share_trail",
                                   move->origin, move->destination),
                       plan->error))
            return false;
    }
    return true;
}

/* Nothing reads the moves of an alias, so only those of clusters that stay are noted. */
bool plan_note_moves(struct plan *plan)
{
    GUARD(vector_release) move_list moves = {0};
    list_moves(plan, &moves);
    FOR_EACH (move, &moves)
        if (plan->clusters.items[move->origin].has_crashes &&
            !query_run(PLAN_QUERY(plan, "note_move", move->origin, move->destination, move->crashes),
                       plan->error))
            return false;
    /* The draft must have every row, and carrying the decisions over is free to add some. */
    return copy_clusters(plan, (int64_t)plan->clusters.count, INT64_MAX);
}
