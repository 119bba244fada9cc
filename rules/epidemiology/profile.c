#include "rules/epidemiology/profile.h"

#include "rules/epidemiology/queries.h"
#include "rules/epidemiology/words.h"

#include <math.h>

#define SQL(name) "epidemiology/profile/profile.sql:" name

static char *shares_sql(const char *cohort_name)
{
    GUARD(free) char *cohort = sql_named(rules_assets, cohort_name);
    GUARD(free) char *shares = sql_named(rules_assets, SQL("shares"));
    return must_format("WITH cohort AS (%s) %s", cohort, shares);
}

static json_t *shares_in(struct store *store, const char *cohort_name, const char *key, bool of_cluster,
                         struct error *error)
{
    struct query totals = query_start(store, rules_assets, SQL("program_crashes"));
    GUARD(free)
    char *programs = of_cluster && query_next(&totals) ? must_copy(column_text(&totals, 0)) : NULL;
    if (!query_finish(&totals, error))
        return NULL;

    GUARD(free) char *sql = shares_sql(cohort_name);
    struct query query = query_start_sql(store, sql);
    bind_text(&query, key);
    bind_text(&query, programs);
    bind_integer(&query, MOST_SYMBOL_SHARES);
    GUARD(json_decref) json_t *shares = json_array();
    while (query_next(&query))
        json_array_append_new(
            shares,
            object_of((const struct member[]){
                {"program", text_json(column_text(&query, 0))},
                {"symbol", text_json(column_text(&query, 1))},
                {"crashes", json_integer(column_integer(&query, 2))},
                {"crash_share", number_json(column_real(&query, 3))},
                {"cycle_share", number_json(column_maybe(&query, 4).known ? column_real(&query, 4) : NAN)},
                {0},
            }));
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
