#include "triage/retention.h"

#include "epidemiology/snapshot.h"
#include "schema/checkpoint.h"
#include "schema/crashes/sweep.h"
#include "schema/draft.h"
#include "schema/user_sql.h"
#include "triage/queries.h"

#define START(name, ...) TRIAGE_QUERY(store, "retention.sql:" name, __VA_ARGS__)
#define RUN(name) store_run(store, triage_assets, "retention.sql:" name, error)

/* Other writers wait for one batch. */
enum { SPECIMENS_A_BATCH = 200, CRASHES_A_STEP = 200 };

static bool drop_specimens(struct store *store, int64_t before, int64_t *count, struct error *error)
{
    for (int64_t after = 0, dropped = SPECIMENS_A_BATCH; dropped == SPECIMENS_A_BATCH; *count += dropped) {
        if (!store_begin(store, error))
            return false;
        struct query query = START("drop_specimens", before, after, SPECIMENS_A_BATCH);
        for (dropped = 0; query_next(&query); dropped++)
            after = MAX(after, column_integer(&query, 0));
        if (!query_finish(&query, error) || !store_commit_after(store, 0, error))
            return false;
    }
    return true;
}

bool prune_specimens(struct store *store, int64_t before, bool dry_run, int64_t *count, struct error *error)
{
    *count = 0;
    if (dry_run)
        return query_number(START("count_specimens", before), count, error);
    bool done = RUN("overwrite") && drop_specimens(store, before, count, error);
    store_rollback(store);
    return done && checkpoint_and_truncate(store, error);
}

static bool choose_crashes(struct store *store, const char *condition, number_list *chosen,
                           struct error *error)
{
    struct query cohort;
    if (!user_cohort_start(store, condition, &cohort, NULL, error))
        return failure_within(error, "--where");
    return query_numbers(cohort, chosen, error);
}

/* The newest go first, so that a regression is undone only once the crashes after it are known to stay. */
static bool remove_chosen(struct store *store, const struct deletion *deletion, const number_list *chosen,
                          struct error *error)
{
    if (!sweep_foresee(store, chosen, error))
        return false;
    for (size_t left = chosen->count; left;) {
        if (!store_take_turn(store, error) || !RUN("make_list"))
            return false;
        for (int i = 0; left && i < CRASHES_A_STEP; i++)
            if (!query_run(START("choose", chosen->items[--left]), error))
                return false;
        if (!deletion->allow_again && !RUN("remember_ids"))
            return false;
        if (!RUN("remove") || !store_mark_changed(store, error))
            return false;
    }
    return store_commit(store, error);
}

/* The stored statistics name hosts, labels and functions too. */
static bool remove_unused_texts(struct store *store, struct error *error)
{
    int64_t edit, has_snapshot;
    if (!sweep_texts(store, &edit, error) || !query_number(START("has_snapshot"), &has_snapshot, error))
        return false;
    if (has_snapshot && !snapshot_save(store, error))
        return false;
    return sweep_finish(store, edit, error);
}

static bool delete_for_good(struct store *store, const struct deletion *deletion, number_list *chosen,
                            struct error *error)
{
    GUARD(store_end_job) struct store *job = store_begin_job(store, error);
    bool must_sweep;
    if (!job || !RUN("overwrite") || !choose_crashes(store, deletion->where, chosen, error))
        return false;
    if (!drafts_drop(store, error) || !remove_chosen(store, deletion, chosen, error) ||
        !sweep_is_due(store, &must_sweep, error))
        return false;
    if (must_sweep && !remove_unused_texts(store, error))
        return false;
    return (!chosen->count && !must_sweep) || checkpoint_and_truncate(store, error);
}

bool delete_crashes(struct store *store, const struct deletion *deletion, int64_t *count, struct error *error)
{
    GUARD(vector_release) number_list chosen = {0};
    bool done = deletion->dry_run ? choose_crashes(store, deletion->where, &chosen, error)
                                  : delete_for_good(store, deletion, &chosen, error);
    store_rollback(store);
    *count = (int64_t)chosen.count;
    return done;
}
