#include "triage/retention.h"

#include "schema/checkpoint.h"
#include "schema/crashes/intern.h"
#include "schema/search/index.h"
#include "schema/user_sql.h"
#include "triage/queries.h"

#define START(name, ...) TRIAGE_QUERY(store, "retention.sql:" name, __VA_ARGS__)
#define RUN(name) store_run(store, triage_assets, "retention.sql:" name, error)

/* Other writers wait for one batch. */
enum { SPECIMENS_A_BATCH = 1000 };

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

static bool choose_crashes(struct store *store, const struct deletion *deletion, int64_t *count,
                           struct error *error)
{
    GUARD(query_end) struct query cohort = {0};
    if (!RUN("make_list") || !user_cohort_start(store, deletion->where, &cohort, NULL, error))
        return failure_within(error, "--where");
    for (*count = 0; query_next(&cohort); ++*count)
        if (!query_run(START("choose", column_integer(&cohort, 0)), error))
            return false;
    return query_finish(&cohort, error);
}

static bool remove_chosen(struct store *store, const struct deletion *deletion, struct error *error)
{
    forget_numbers(store);
    if (!deletion->allow_again && !RUN("remember_ids"))
        return false;
    if (!RUN("remove") || !RUN("sweep") || !search_index_sweep(store, error))
        return false;
    return store_mark_changed(store, error) && store_commit(store, error) &&
           checkpoint_and_truncate(store, error);
}

bool delete_crashes(struct store *store, const struct deletion *deletion, int64_t *count, struct error *error)
{
    bool done = RUN("overwrite") && (deletion->dry_run ? store_begin_read : store_begin)(store, error) &&
                choose_crashes(store, deletion, count, error) &&
                (deletion->dry_run || !*count || remove_chosen(store, deletion, error));
    store_rollback(store);
    return done;
}
