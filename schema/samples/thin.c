/* Drops old blocks, but for those around a crash. */
#include "schema/history/around.h"
#include "schema/samples/hours.h"

#define SQL(name) "samples/samples.sql:" name
#define TRANSACTION_AGE (SECOND / 10)

/* One of the two tables of blocks, and how much of it is spared on each side of a crash. */
static const struct tier {
    const char *list, *measure, *delete;
    int64_t before, after;
} HOURS = {SQL("old_hours"), SQL("hour_bytes"), SQL("delete_hour"), LEAD_UP + STRETCH, AFTERMATH},
  OUTLINES = {SQL("old_outlines"), SQL("outline_bytes"), SQL("delete_outline"), USUAL_REACH, USUAL_REACH};

struct old_row {
    int64_t number, host, hour;
};
typedef VECTOR(struct old_row) old_rows;

/* An agent that has stopped leaves its last samples unmerged. */
static bool flush_stale(struct store *store, int64_t before, struct error *error)
{
    GUARD(series_table_release) struct series_table table = {store};
    GUARD(vector_release) text_list names = {0};
    struct query query = samples_query(store, "stale_hosts", before);
    while (query_next(&query))
        *vector_add(&names) = arena_copy(&table.arena, column_text(&query, 0));
    if (!query_finish(&query, error))
        return false;
    FOR_EACH (name, &names) {
        struct sampled_host host = {&table, *name};
        if (!store_begin(store, error) || !host_open(&host, error) || !host_flush(&host, error) ||
            !store_commit_after(store, TRANSACTION_AGE, error))
            return false;
    }
    return store_commit(store, error);
}

static bool list_old(struct store *store, const struct tier *tier, int64_t before, old_rows *rows,
                     struct error *error)
{
    struct query query = query_start(store, schema_assets, tier->list, before / HOUR);
    while (query_next(&query))
        *vector_add(rows) =
            (struct old_row){column_integer(&query, 0), column_integer(&query, 1), column_integer(&query, 2)};
    return query_finish(&query, error);
}

static int by_host_then_hour(const void *first, const void *second)
{
    const struct old_row *a = first, *b = second;
    return a->host != b->host ? COMPARE(a->host, b->host) : COMPARE(a->hour, b->hour);
}

/* Clears the number of each row that lies around a crash. */
static bool spare(struct store *store, const struct tier *tier, int64_t before, old_rows *rows,
                  struct error *error)
{
    if (!rows->count)
        return true;
    vector_sort(rows, by_host_then_hour);
    struct query query = samples_query(store, "crash_times", before, tier->before);
    while (query_next(&query)) {
        int64_t time = column_integer(&query, 1);
        struct old_row key = {.host = column_integer(&query, 0)}, *row;
        for (key.hour = (time - tier->before) / HOUR; key.hour <= (time + tier->after) / HOUR; key.hour++)
            if ((row = bsearch(&key, rows->items, rows->count, sizeof key, by_host_then_hour)))
                row->number = 0;
    }
    return query_finish(&query, error);
}

static bool run_on_row(struct store *store, const char *sql, const struct old_row *row, int64_t *result,
                       struct error *error)
{
    struct query query = query_start(store, schema_assets, sql, row->number, row->host, row->hour);
    return query_number(query, result, error);
}

static bool remove_old(struct store *store, const struct tier *tier, int64_t before,
                       struct thinning *thinning, int64_t *removed, struct error *error)
{
    GUARD(vector_release) old_rows rows = {0};
    if (!list_old(store, tier, before, &rows, error) || !spare(store, tier, before, &rows, error))
        return false;
    FOR_EACH (row, &rows) {
        int64_t bytes, nothing;
        if (!row->number)
            continue;
        if (!run_on_row(store, tier->measure, row, &bytes, error))
            return false;
        thinning->bytes += bytes;
        *removed += bytes > 0;
        if (!thinning->dry_run &&
            !(store_begin(store, error) && run_on_row(store, tier->delete, row, &nothing, error) &&
              store_commit_after(store, TRANSACTION_AGE, error)))
            return false;
    }
    return store_commit(store, error);
}

static bool forget_dropped(struct store *store, struct error *error)
{
    return store_begin(store, error) && store_run(store, schema_assets, SQL("forget_dropped"), error) &&
           store_mark_changed(store, error) && store_commit(store, error);
}

bool samples_thin(struct store *store, struct thinning *thinning, struct error *error)
{
    int64_t before = MAX(thinning->thin_before, thinning->drop_before);
    bool done = (thinning->dry_run || flush_stale(store, before, error)) &&
                remove_old(store, &HOURS, before, thinning, &thinning->thinned, error) &&
                remove_old(store, &OUTLINES, thinning->drop_before, thinning, &thinning->dropped, error) &&
                (thinning->dry_run || !thinning->dropped || forget_dropped(store, error));
    store_rollback(store);
    return done;
}
