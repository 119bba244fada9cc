#include "epidemiology/survey/storing.h"

#include "base/time.h"
#include "schema/query.h"

#define SQL(name) "survey/storing.sql:" name
#define START(name, ...) query_start(store, epidemiology_assets, SQL(name), __VA_ARGS__)

struct storing {
    struct store *store;
    const struct results *results;
    struct snapshot_stamp stamp;
    bool is_private;
    int64_t generation;
    int64_t committed; /* the last generation of which some rows were committed, or 0 */
};

static int64_t first_place(int64_t generation)
{
    return generation << 32;
}

static bool take_turn(struct storing *storing, struct error *error)
{
    if (storing->is_private)
        return true;
    if (!store_commit_after(storing->store, SECOND / 2, error))
        return false;
    if (!store_in_transaction(storing->store))
        storing->committed = storing->generation;
    return store_begin(storing->store, error);
}

static bool put_generation(struct storing *storing, struct error *error)
{
    struct store *store = storing->store;
    if (!query_insert(START("add_generation"), &storing->generation, error))
        return false;
    int64_t place = first_place(storing->generation);
    FOR_EACH (row, &storing->results->cohorts) {
        if (!query_run(
                START("put_cohort", place++, row->cluster, row->key, row->crashes, row->hosts, row->body),
                error) ||
            !take_turn(storing, error))
            return false;
    }
    FOR_EACH (row, &storing->results->hosts) {
        struct query query = START("put_host", place++, row->life->name, row->life->physical_host,
                                   row->finish, verdict_name(row->verdict), row->life->crashes, row->body);
        if (!query_finish(&query, error) || !take_turn(storing, error))
            return false;
    }
    return true;
}

/* Those from `first` up to `end`. */
static bool drop_generations(struct storing *storing, int64_t first, int64_t end, struct error *error)
{
    struct store *store = storing->store;
    for (bool dropped = true; dropped;) {
        dropped = false;
        if (!take_turn(storing, error) ||
            !query_change(START("drop_cohorts", first_place(first), first_place(end)), &dropped, error) ||
            !query_change(START("drop_hosts", first_place(first), first_place(end)), &dropped, error))
            return false;
    }
    return true;
}

static bool drop_own(struct storing *storing, struct error *error)
{
    return drop_generations(storing, storing->generation, storing->generation + 1, error);
}

/* The earlier generations include any that a killed process left, and any that a slower one is writing. */
static bool switch_over(struct storing *storing, struct error *error)
{
    struct store *store = storing->store;
    if (!store_run(store, epidemiology_assets, SQL("clear_overview"), error))
        return false;
    struct query query = START("put_overview", storing->stamp.changes, storing->stamp.method,
                               storing->results->overview, storing->generation);
    return query_finish(&query, error) && drop_generations(storing, 0, storing->generation, error);
}

/* Another process may store a snapshot at any turn. If it began later, it drops these rows. They are then
 * written again, unless its crashes are as recent. */
static bool publish(struct storing *storing, struct error *error)
{
    struct store *store = storing->store;
    for (;;) {
        int64_t overtaken = 0, current = 0;
        if (!query_number(START("is_overtaken", storing->stamp.changes, storing->stamp.method), &overtaken,
                          error) ||
            !query_number(START("current_generation"), &current, error))
            return false;
        if (!overtaken && storing->generation > current)
            return switch_over(storing, error);
        if (storing->generation && !drop_own(storing, error))
            return false;
        if (overtaken)
            return true;
        if (!put_generation(storing, error))
            return false;
    }
}

/* The rows of a failed attempt may be what has filled the disk. */
static void clean_up(struct storing *storing)
{
    struct store *store = storing->store;
    int64_t current = 0;
    if (!storing->committed || storing->committed != storing->generation || !store_begin(store, NULL))
        return;
    bool is_unused =
        query_number(START("current_generation"), &current, NULL) && current != storing->generation;
    if (!is_unused || !drop_own(storing, NULL) || !store_commit(store, NULL))
        store_rollback(store);
}

bool results_publish(struct store *store, const struct results *results, struct snapshot_stamp stamp,
                     struct error *error)
{
    struct storing storing = {store, results, stamp};
    bool done = store_begin(store, error) && publish(&storing, error) && store_commit(store, error);
    store_rollback(store);
    if (!done)
        clean_up(&storing);
    return done;
}

bool results_keep_privately(struct store *store, const struct results *results, struct snapshot_stamp stamp,
                            struct error *error)
{
    struct storing storing = {store, results, stamp, .is_private = true};
    bool done = store_run(store, epidemiology_assets, SQL("begin_privately"), error) &&
                query_run_result(START("shadow"), error) && put_generation(&storing, error) &&
                switch_over(&storing, error) && store_commit(store, error);
    store_rollback(store);
    return done;
}
