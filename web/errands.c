#include "web/errands.h"

#include "rules/epidemiology/study.h"
#include "schema/rows/write.h"
#include "schema/user_sql.h"
#include "schema/user_sql_cell.h"

enum { MOST_ROWS = 1000, MOST_CELLS = 50000, MOST_BYTES = 1 << 20, STUDY_TIME_FACTOR = 6 };

struct errand {
    struct website *website;
    struct store *store;
    struct user_sql_cell cell;
};

static bool errand_start(struct errand *errand, struct error *error)
{
    if ((errand->store = store_open(store_path(errand->website->store), STORE_EXISTING, error)))
        user_sql_enter(&errand->cell, errand->store, errand->website->redact);
    return errand->store != NULL;
}

static void errand_end_guard(struct errand *errand)
{
    if (errand->store)
        user_sql_leave(&errand->cell);
    store_close(errand->store);
}

/* False if it stopped before the end. */
static bool gather_rows(struct query *query, json_t *rows)
{
    int columns = sqlite3_column_count(query->statement);
    size_t bytes = 0;
    while (query_next(query)) {
        if (json_array_size(rows) == MIN(MOST_ROWS, MOST_CELLS / (size_t)columns) || bytes > MOST_BYTES)
            return false;
        json_t *row = json_array();
        for (int column = 0; column < columns; column++) {
            json_t *cell = bytes > 8 * (size_t)MOST_BYTES ? json_string("…") : row_cell_json(query, column);
            bytes += json_string_length(cell);
            json_array_append_new(row, cell);
        }
        json_array_append_new(rows, row);
    }
    return true;
}

json_t *errand_query(struct website *website, const char *sql, struct error *error)
{
    GUARD(errand_end) struct errand errand = {website};
    GUARD(query_end) struct query query = {0};
    GUARD(arena_release) struct arena arena = {0};
    if (!errand_start(&errand, error) || !user_query_start(errand.store, sql, &query, NULL, error))
        return NULL;
    GUARD(json_decref) json_t *result = json_pack("{s[] s[]}", "columns", "rows");
    for (const char **name = row_names(&query, &arena); *name; name++)
        json_array_append_new(json_object_get(result, "columns"), json_string(*name));
    json_object_set_new(result, "cut", json_boolean(!gather_rows(&query, json_object_get(result, "rows"))));
    json_object_set_new(result, "milliseconds", json_integer((time_monotonic() - errand.cell.began) / 1000));
    return user_query_finish(&query, error) ? TAKE(result) : NULL;
}

bool errand_csv(struct website *website, const char *sql, struct buffer *out, struct error *error)
{
    GUARD(errand_end) struct errand errand = {website};
    GUARD(query_end) struct query query = {0};
    GUARD(arena_release) struct arena arena = {0};
    if (!errand_start(&errand, error) || !user_query_start(errand.store, sql, &query, NULL, error))
        return false;
    csv_append_names(out, row_names(&query, &arena));
    while (!out->overflowed && query_next(&query))
        csv_append_row(out, &query);
    return user_query_finish(&query, error) &&
           (!out->overflowed ||
            failure(error, "The result passes the limit of %zu MiB. 'epicore sql --csv' has none.",
                    (size_t)(out->limit / MIB)));
}

json_t *errand_study(struct website *website, const char *where, struct error *error)
{
    GUARD(errand_end) struct errand errand = {website};
    GUARD(query_end) struct query query = {0};
    GUARD(json_decref) json_t *numbers = json_array();
    if (!errand_start(&errand, error) || !user_cohort_start(errand.store, where, &query, NULL, error))
        return NULL;
    while (query_next(&query))
        json_array_append_new(numbers, json_integer(column_integer(&query, 0)));
    if (!user_query_finish(&query, error))
        return NULL;
    errand.cell.time *= STUDY_TIME_FACTOR;
    json_t *cohort =
        json_array_size(numbers) ? study_cohort(errand.store, where, ALL_TIME, error) : json_object();
    if (cohort)
        json_object_set(cohort, "numbers", numbers);
    else
        (void)user_sql_explain(&errand.cell, error);
    return cohort;
}
