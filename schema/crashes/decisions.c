#include "schema/crashes/decisions.h"

#include "base/time.h"
#include "schema/query.h"

#define NAMED(name) "crashes/decisions.sql:" name

struct move {
    int64_t crash, origin, cluster;
};

/* Each statement takes the first few of: the time, the crash, its cluster, its old cluster. */
static struct query start(struct store *store, const char *name, struct move move)
{
    struct query query = query_start(store, schema_assets, name);
    const int64_t values[] = {time_now(), move.crash, move.cluster, move.origin};
    for (int i = 0; i < (int)COUNT_OF(values) && i < sqlite3_bind_parameter_count(query.statement); i++)
        bind_integer(&query, values[i]);
    return query;
}

static bool run(struct store *store, const char *name, struct move move, struct error *error)
{
    struct query query = start(store, name, move);
    return query_finish(&query, error);
}

/* The cluster's other crashes come under the decision too, so they are tested as if they had joined it. */
static bool inherit(struct store *store, struct move move, struct error *error)
{
    if (!run(store, NAMED("copy"), move, error) || !run(store, NAMED("reopen_for_others"), move, error))
        return false;
    struct query query = start(store, NAMED("latest_recurrence"), move);
    return query_finish_integer(&query, &move.crash, error) && run(store, NAMED("regress"), move, error);
}

static bool carry_over(struct store *store, struct move move, bool from_decided, bool to_decided,
                       struct error *error)
{
    if (!from_decided)
        return !to_decided || run(store, NAMED("reopen_for_this"), move, error);
    return (to_decided ? run(store, NAMED("merge"), move, error) : inherit(store, move, error)) &&
           run(store, NAMED("drop_if_left"), move, error);
}

bool decisions_follow(struct store *store, int64_t crash, int64_t origin, int64_t cluster,
                      struct error *error)
{
    struct move move = {crash, origin, cluster};
    struct query query = start(store, NAMED("decided"), move);
    bool has_row = query_next(&query);
    bool to_decided = has_row && column_integer(&query, 0),
         from_decided = has_row && column_integer(&query, 1);
    return query_finish(&query, error) &&
           (!origin || origin == cluster || carry_over(store, move, from_decided, to_decided, error)) &&
           (!to_decided || run(store, NAMED("regress"), move, error));
}
