#include "triage/notices.h"

#include "base/time.h"
#include "schema/crashes/crashes.h"
#include "triage/doubt.h"
#include "triage/queries.h"
#include "triage/spike.h"

#define START(name, ...) TRIAGE_QUERY(store, "notices.sql:" name, __VA_ARGS__)

/* A spike that goes on, or comes back within a day, is the same one. */
static bool note_spike(struct store *store, int64_t now, int64_t cluster, int64_t crash,
                       const struct surge *surge, struct error *error)
{
    int64_t known_already;
    if (!query_number(START("prolong_spike", now, cluster), &known_already, error))
        return false;
    if (known_already)
        return true;
    return query_run(START("add_spike", now, crash, surge->crashes, surge->usual), error);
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
    static const char *const STEPS[] = {"notices.sql:forget_arrivals", "notices.sql:hold_truncated",
                                        "notices.sql:drop_held",       "notices.sql:free_held",
                                        "notices.sql:add_new",         "notices.sql:add_regressed"};
    int64_t now = time_now();
    for (size_t i = 0; i < COUNT_OF(STEPS); i++)
        if (!query_run(query_start(store, triage_assets, STEPS[i], now), error))
            return false;
    return gather_spikes(store, now, error) && query_run(START("add_suspects", now), error) &&
           store_run(store, triage_assets, "notices.sql:advance", error);
}

bool notices_gather(struct store *store, struct error *error)
{
    int64_t changed;
    if (!query_number(START("any_change", time_now()), &changed, error))
        return false;
    if (!changed || (store_begin(store, error) && gather(store, error)))
        return store_commit(store, error);
    store_rollback(store);
    return false;
}

static bool add_doubt(struct store *store, int64_t crash, json_t *notice, struct error *error)
{
    GUARD(record_free) struct record *record = crash_load(store, crash, error);
    enum doubt doubt = record ? doubt_of(record) : DOUBT_NONE;
    if (doubt)
        json_object_set_new(notice, "doubt", json_string(doubt_name(doubt)));
    return record != NULL;
}

json_t *notice_due(struct store *store, const json_t *passed_over, struct error *error)
{
    GUARD(free) char *numbers = json_dumps(passed_over, JSON_COMPACT);
    struct query query = START("due", time_now(), numbers);
    GUARD(json_decref)
    json_t *notice = query_next(&query) ? json_loads(column_text(&query, 0), 0, NULL) : NULL;
    int64_t new_crash = notice ? column_integer(&query, 1) : 0;
    if (!query_finish(&query, error) || (new_crash && !add_doubt(store, new_crash, notice, error)))
        return NULL;
    return notice ? TAKE(notice) : json_null();
}

bool notice_attempted(struct store *store, const struct notice_attempt *attempt, struct error *error)
{
    struct query query =
        START("attempted", attempt->number, *attempt->problem.message ? attempt->problem.message : NULL,
              row_reference(attempt->retry_at), attempt->attempts);
    return query_finish(&query, error);
}
