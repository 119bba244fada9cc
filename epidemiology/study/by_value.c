#include "epidemiology/study/by_value.h"

#include "schema/user_sql.h"

static const struct named_column {
    const char *name;
    enum crash_column column;
    const char *source; /* where its values have their numbers */
} COLUMNS[] = {
    {"label", CRASH_LABEL, "text AS label FROM name"},
    {"symbol", CRASH_SYMBOL, "text AS symbol FROM name"},
    {"program", CRASH_PROGRAM, "text AS program FROM name"},
    {"host", CRASH_HOST, "text AS host FROM name"},
    {"cpu_model", CRASH_CPU_MODEL, "text AS cpu_model FROM name"},
    {"build_id", CRASH_BUILD, "text AS build_id FROM name"},
    {"release", CRASH_RELEASE, "text AS release FROM name"},
    {"cluster_id", CRASH_CLUSTER, "id AS cluster_id FROM cluster"},
    {"signature", CRASH_CLUSTER, "signature FROM cluster"},
};

/* The term compiles only if the subquery has every column that it reads. */
static bool start(struct store *store, const char *values, const char *term, struct query *query)
{
    GUARD(free)
    char *sql = must_format("SELECT \"#\" FROM (SELECT %s) AS crashes WHERE (%s\n)", values, term);
    return user_query_start(store, sql, query, NULL, NULL);
}

static bool take_values(struct query *query, struct value_answer *answer)
{
    while (query_next(query))
        if ((size_t)column_integer(query, 0) < answer->meets.count)
            answer->meets.items[column_integer(query, 0)] = true;
    return query_finish(query, NULL);
}

static bool answer_for(struct store *store, const struct named_column *column, const char *term,
                       struct query *of_null, struct value_answer *answer)
{
    const char *count =
        column->column == CRASH_CLUSTER ? "study/by_value.sql:clusters" : "study/by_value.sql:names";
    int64_t highest = 0;
    if (!query_number(query_start(store, epidemiology_assets, count), &highest, NULL))
        return false;
    size_t size = (size_t)highest + 1;
    *answer =
        (struct value_answer){column->column, column->name, {must_allocate(size, sizeof(bool)), size, size}};
    GUARD(free) char *values = must_format("number AS \"#\", %s", column->source);
    GUARD(query_end) struct query of_names = {0};
    return take_values(of_null, answer) && start(store, values, term, &of_names) &&
           take_values(&of_names, answer);
}

bool answer_by_value(struct store *store, const char *term, struct value_answer *answer)
{
    /* The first differs from crash to crash. The second may be slow, and meant only for those that another
     * term lets through. */
    if (strcasestr(term, "random") || strcasestr(term, "select"))
        return false;
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        GUARD(free) char *null = must_format("0 AS \"#\", CAST(NULL AS TEXT) AS %s", COLUMNS[i].name);
        GUARD(query_end) struct query of_null = {0};
        if (start(store, null, term, &of_null))
            return answer_for(store, &COLUMNS[i], term, &of_null, answer);
    }
    return false;
}
