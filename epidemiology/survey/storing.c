#include "epidemiology/survey/storing.h"

#include "base/time.h"
#include "schema/query.h"

#define SQL(name) "survey/storing.sql:" name
#define START(name, ...) query_start(store, epidemiology_assets, SQL(name), __VA_ARGS__)

enum { ROWS_IN_CACHE = 8192 };

struct storing {
    struct store *store;
    struct results *results;
    struct snapshot_stamp stamp;
    bool is_private;
    int64_t generation;
    int64_t committed; /* the last generation of which some rows were committed, or 0 */
    size_t rows;
    bool has_early_rows;
    struct error *error; /* for the thread that writes those */
};

static int64_t first_place(int64_t generation)
{
    return generation << 32;
}

static bool commit(struct storing *storing, struct error *error)
{
    if (!store_commit(storing->store, error))
        return false;
    storing->committed = storing->generation;
    return true;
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

/* SQLite would fill its whole cache with pages that are not needed again, and fresh memory is slow. */
static bool end_row(struct storing *storing, struct error *error)
{
    if (++storing->rows % ROWS_IN_CACHE == 0 && !storing->is_private) {
        sqlite3 *db = store_connection(storing->store);
        sqlite3_db_cacheflush(db); /* the commit writes whatever this could not */
        sqlite3_db_release_memory(db);
    }
    return take_turn(storing, error);
}

static bool put_cohorts(struct storing *storing, struct row_range range, struct error *error)
{
    struct store *store = storing->store;
    for (size_t rank = range.first; rank < range.end; rank++) {
        const struct cohort_row *row = &storing->results->cohorts.items[rank];
        struct query query = START("put_cohort", first_place(storing->generation) + (int64_t)rank,
                                   row->cluster, row->key, row->crashes, row->hosts, row->body);
        if (!query_finish(&query, error) || !end_row(storing, error))
            return false;
    }
    return true;
}

/* Begins a generation with the rows that results_begin has made. */
static bool put_early_rows(struct storing *storing, struct error *error)
{
    struct store *store = storing->store;
    if (!query_insert(START("add_generation"), &storing->generation, error))
        return false;
    int64_t place = first_place(storing->generation);
    FOR_EACH (row, &storing->results->hosts) {
        struct query query = START("put_host", place++, row->life->name, row->life->physical_host,
                                   row->finish, verdict_name(row->verdict), row->life->crashes, row->body);
        if (!query_finish(&query, error) || !end_row(storing, error))
            return false;
    }
    return put_cohorts(storing, storing->results->small, error);
}

static bool put_late_rows(struct storing *storing, struct error *error)
{
    const struct results *results = storing->results;
    return put_cohorts(storing, (struct row_range){0, results->small.first}, error) &&
           put_cohorts(storing, (struct row_range){results->small.end, results->cohorts.count}, error);
}

static bool put_generation(struct storing *storing, struct error *error)
{
    return put_early_rows(storing, error) && put_late_rows(storing, error);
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

static void finish_or_store(void *context, size_t job, UNUSED size_t thread)
{
    struct storing *storing = context;
    if (job == 0) {
        results_finish(storing->results);
        return;
    }
    storing->has_early_rows = store_begin(storing->store, storing->error) &&
                              put_early_rows(storing, storing->error) && commit(storing, storing->error);
}

bool results_publish(struct store *store, struct results *results, struct snapshot_stamp stamp,
                     struct error *error)
{
    struct storing storing = {store, results, stamp, .error = error};
    parallel_for(2, finish_or_store, &storing);
    bool done = storing.has_early_rows && store_begin(store, error) && put_late_rows(&storing, error) &&
                publish(&storing, error) && store_commit(store, error);
    store_rollback(store);
    if (!done)
        clean_up(&storing);
    return done;
}

bool results_keep_privately(struct store *store, struct results *results, struct snapshot_stamp stamp,
                            struct error *error)
{
    struct storing storing = {store, results, stamp, .is_private = true};
    if (results->jobs)
        results_finish(results);
    bool done = store_run(store, epidemiology_assets, SQL("begin_privately"), error) &&
                query_run_result(START("shadow"), error) && put_generation(&storing, error) &&
                switch_over(&storing, error) && store_commit(store, error);
    store_rollback(store);
    return done;
}
