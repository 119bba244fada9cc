#include "epidemiology/profile/shares.h"

#include "epidemiology/words.h"
#include "schema/query.h"

#include <math.h>

#define SQL(name) "profile/profile.sql:" name

static char *shares_sql(const char *cohort_name)
{
    GUARD(free) char *cohort = sql_named(epidemiology_assets, cohort_name);
    GUARD(free) char *shares = sql_named(epidemiology_assets, SQL("shares"));
    return must_format("WITH cohort AS (%s) %s", cohort, shares);
}

/* Each program's crashes, as a JSON object for the caller to free; NULL before the first snapshot. */
static bool read_program_crashes(struct store *store, char **programs, struct error *error)
{
    struct query query = query_start(store, epidemiology_assets, SQL("program_crashes"));
    *programs = query_next(&query) ? must_copy(column_text(&query, 0)) : NULL;
    return query_finish(&query, error);
}

static json_t *share_json(const struct query *row)
{
    return object_of((const struct json_member[]){
        {"program", text_json(column_text(row, 0))},
        {"symbol", text_json(column_text(row, 1))},
        {"crashes", json_integer(column_integer(row, 2))},
        {"crash_share", number_json(column_real(row, 3))},
        {"cycle_share", number_json(column_maybe(row, 4).known ? column_real(row, 4) : NAN)},
        {0},
    });
}

static json_t *shares_in(struct store *store, const char *cohort_name, const char *key, bool of_cluster,
                         struct error *error)
{
    GUARD(free) char *programs = NULL;
    if (of_cluster && !read_program_crashes(store, &programs, error))
        return NULL;
    GUARD(free) char *sql = shares_sql(cohort_name);
    struct query query = query_start_sql(store, sql);
    bind_text(&query, key);
    bind_text(&query, programs);
    bind_integer(&query, MOST_SYMBOL_SHARES);
    GUARD(json_decref) json_t *shares = json_array();
    while (query_next(&query))
        json_array_append_new(shares, share_json(&query));
    return query_finish(&query, error) ? TAKE(shares) : NULL;
}

json_t *symbol_shares(struct store *store, enum share_scope scope, const char *key, struct error *error)
{
    static const char *const COHORTS[] = {SQL("all"), SQL("cluster"), SQL("label"), SQL("host")};
    return shares_in(store, COHORTS[scope], scope == SHARES_OF_ALL ? NULL : key, scope == SHARES_OF_CLUSTER,
                     error);
}

json_t *symbol_shares_of(struct store *store, const json_t *counts, bool of_cluster, struct error *error)
{
    GUARD(free) char *text = json_dumps(counts, JSON_COMPACT);
    return shares_in(store, SQL("counted"), text, of_cluster, error);
}
