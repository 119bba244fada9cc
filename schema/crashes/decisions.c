#include "schema/crashes/decisions.h"

#include "base/time.h"
#include "schema/query.h"

struct cluster_move {
    int64_t crash, origin, cluster;
    enum move_cause cause;
};

/* The statements share one list of parameters, and each takes as many as it needs. */
static struct query about_move(struct store *store, const char *name, struct cluster_move move)
{
    struct query query = query_named(store, schema_assets, name);
    const int64_t values[] = {time_now(), move.crash, move.cluster, move.origin};
    for (size_t i = 0; i < COUNT_OF(values) && (int)i < sqlite3_bind_parameter_count(query.statement); i++)
        bind_integer(&query, values[i]);
    return query;
}

#define SQL(name, move) about_move(store, "crashes/decisions.sql:" name, move)

static bool test_crash(struct store *store, struct cluster_move move, struct error *error)
{
    int64_t recurs;
    if (!query_number(SQL("recurs", move), &recurs, error))
        return false;
    if (!recurs)
        return true;
    return query_run(move.cause == MOVED_BY_FACTS ? SQL("regress", move) : SQL("reopen", move), error);
}

static bool test_cluster(struct store *store, struct cluster_move move, struct error *error)
{
    GUARD(vector_release) number_list crashes = {0};
    if (!query_numbers(SQL("recurrences", move), &crashes, error))
        return false;
    FOR_EACH (crash, &crashes) {
        move.crash = *crash;
        if (!test_crash(store, move, error))
            return false;
    }
    return true;
}

/* The cluster's other crashes come under the decision too, so they are tested as if they had joined it. */
static bool inherit(struct store *store, struct cluster_move move, struct error *error)
{
    return query_run(SQL("copy", move), error) && query_run(SQL("reopen_for_others", move), error) &&
           test_cluster(store, move, error);
}

static bool carry_over(struct store *store, struct cluster_move move, bool from_decided, bool to_decided,
                       struct error *error)
{
    if (!from_decided)
        return !to_decided || query_run(SQL("reopen_for_this", move), error);
    bool carried = to_decided ? query_run(SQL("merge", move), error) : inherit(store, move, error);
    return carried && query_run(SQL("drop_if_left", move), error);
}

bool decisions_follow(struct store *store, int64_t crash, int64_t origin, int64_t cluster,
                      enum move_cause cause, struct error *error)
{
    struct cluster_move move = {crash, origin, cluster, cause};
    struct query query = SQL("decided", move);
    bool has_row = query_next(&query);
    bool to_decided = has_row && column_integer(&query, 0);
    bool from_decided = has_row && column_integer(&query, 1);
    if (!query_finish(&query, error))
        return false;
    if (!to_decided && !from_decided)
        return true;
    if (origin && origin != cluster && !carry_over(store, move, from_decided, to_decided, error))
        return false;
    if (origin && !query_run(SQL("note_library", move), error))
        return false;
    return test_crash(store, move, error);
}

bool decision_review(struct store *store, int64_t cluster, struct error *error)
{
    struct cluster_move move = {.cluster = cluster, .cause = MOVED_BY_FACTS};
    return query_run(SQL("disown_regression", move), error) && test_cluster(store, move, error);
}

/* A copy lies under the negative of its cluster's number. */
bool decision_set_aside(struct store *store, int64_t cluster, bool stay, struct error *error)
{
    struct cluster_move move = {.origin = cluster, .cluster = -cluster};
    return query_run(stay ? SQL("copy", move) : SQL("hand_over", move), error);
}

bool decision_take_in(struct store *store, int64_t origin, int64_t cluster, bool is_decided,
                      struct error *error)
{
    struct cluster_move move = {.origin = -origin, .cluster = cluster};
    return query_run(is_decided ? SQL("merge", move) : SQL("copy", move), error);
}

bool decisions_drop_set_aside(struct store *store, struct error *error)
{
    return query_run(SQL("drop_set_aside", (struct cluster_move){0}), error);
}

bool decisions_test_newcomers(struct store *store, const newcomer_list *newcomers, struct error *error)
{
    FOR_EACH (each, newcomers) {
        struct cluster_move move = {each->first, .cluster = each->cluster};
        if (!query_run(each->were_decided ? SQL("note_library", move) : SQL("reopen_for_this", move), error))
            return false;
    }
    FOR_EACH (each, newcomers)
        if (!test_crash(store, (struct cluster_move){each->last, 0, each->cluster, MOVED_BY_RULES}, error))
            return false;
    return true;
}
