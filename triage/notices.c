#include "triage/notices.h"

#include "base/time.h"
#include "triage/queries.h"
#include "triage/spike.h"

#define START(name) TRIAGE_QUERY(store, "notices.sql:" name)

static bool run_at(struct query query, int64_t now, struct error *error)
{
    bind_integer(&query, now);
    return query_finish(&query, error);
}

/* A spike that goes on, or comes back within a day, is the same one. */
static bool note_spike(struct store *store, int64_t now, int64_t cluster, int64_t crash,
                       const struct surge *surge, struct error *error)
{
    int64_t known_already;
    struct query query = START("prolong_spike");
    bind_integer(&query, now);
    bind_integer(&query, cluster);
    if (!query_finish_integer(&query, &known_already, error))
        return false;
    if (known_already)
        return true;
    query = START("add_spike");
    bind_integer(&query, now);
    bind_integer(&query, crash);
    bind_integer(&query, surge->crashes);
    bind_real(&query, surge->usual);
    return query_finish(&query, error);
}

static bool gather_spikes(struct store *store, int64_t now, struct error *error)
{
    GUARD(query_end) struct query query = START("with_arrivals");
    while (query_next(&query)) {
        struct surge surge;
        int64_t cluster = column_integer(&query, 0);
        if (!surge_of(store, cluster, now - HOUR, now + MINUTE, &surge, error) ||
            (surge.is_spike && !note_spike(store, now, cluster, column_integer(&query, 1), &surge, error)))
            return false;
    }
    return query_finish(&query, error);
}

static bool gather(struct store *store, struct error *error)
{
    int64_t now = time_now();
    return run_at(START("forget_arrivals"), now, error) && run_at(START("add_new"), now, error) &&
           run_at(START("add_regressed"), now, error) && gather_spikes(store, now, error) &&
           run_at(START("add_suspects"), now, error) &&
           store_run(store, triage_assets, "notices.sql:advance", error);
}

bool notices_gather(struct store *store, struct error *error)
{
    int64_t changed;
    struct query query = START("any_change");
    if (!query_finish_integer(&query, &changed, error))
        return false;
    if (!changed || (store_begin(store, error) && gather(store, error)))
        return store_commit(store, error);
    store_rollback(store);
    return false;
}

json_t *notice_due(struct store *store, struct error *error)
{
    struct query query = START("due");
    bind_integer(&query, time_now());
    GUARD(json_decref)
    json_t *notice = query_next(&query) ? json_loads(column_text(&query, 0), 0, NULL) : NULL;
    if (!query_finish(&query, error))
        return NULL;
    return notice ? TAKE(notice) : json_null();
}

bool notice_attempted(struct store *store, int64_t number, const char *problem, int64_t retry_at,
                      struct error *error)
{
    struct query query = START("attempted");
    bind_integer(&query, number);
    bind_text(&query, problem);
    bind_reference(&query, retry_at);
    return query_finish(&query, error);
}
