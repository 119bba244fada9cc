#include "epidemiology/snapshot.h"

#include "base/text.h"
#include "epidemiology/survey/storing.h"
#include "rules/classifier.h"
#include "schema/query.h"

#include <malloc.h>

#define SQL(name) "snapshot.sql:" name
#define START(name, ...) query_start(store, epidemiology_assets, SQL(name), __VA_ARGS__)

/* Rises whenever the same crashes would give another snapshot. One of a window has none, so it is never
 * fresh. */
enum { METHOD = 4, NO_METHOD = 0 };

static struct population *read_population(struct store *store, struct window window, bool with_ci,
                                          int64_t *changes, struct error *error)
{
    GUARD(crash_table_release) struct crash_table table = {0};
    if (!crash_table_update(&table, store, error))
        return NULL;
    *changes = table.version.changes;
    sqlite3_db_release_memory(store_connection(store)); /* the pages just read are not needed again */
    GUARD(vector_release) member_list members = members_within(&table, window);
    struct population_options options = {&table, &members, window, .with_symbols = true, .with_ci = with_ci};
    return population_load(store, &options, error);
}

static bool compute(struct store *store, struct window window, bool with_ci, bool must_save,
                    struct error *error)
{
    int64_t changes = 0;
    struct population *population = read_population(store, window, with_ci, &changes, error);
    /* The table is gone. Its room goes back to the system, since the threads that follow could not use it. */
    malloc_trim(0);
    GUARD(survey_free) struct survey *survey = population ? survey_new(store, population, error) : NULL;
    GUARD(ruleset_free) struct ruleset *rules = survey ? ruleset_of_store(store, error) : NULL;
    bool loaded = rules && survey_measure(survey, store, false, error);
    store_rollback(store);
    if (!loaded)
        return false;
    GUARD(results_release) struct results results = {0};
    results_begin(&results, survey, rules);
    if (window_is_bounded(window) || with_ci)
        return results_keep_privately(store, &results, (struct snapshot_stamp){changes, NO_METHOD}, error);
    struct snapshot_stamp stamp = {changes, METHOD};
    if (results_publish(store, &results, stamp, error))
        return true;
    return !must_save && results_keep_privately(store, &results, stamp, error);
}

static bool refresh(struct store *store, bool must_save, struct error *error)
{
    int64_t fresh;
    return query_number(START("is_fresh", METHOD), &fresh, error) &&
           (fresh || compute(store, ALL_TIME, false, must_save, error));
}

bool snapshot_refresh(struct store *store, struct error *error)
{
    return refresh(store, false, error);
}

bool snapshot_save(struct store *store, struct error *error)
{
    return refresh(store, true, error);
}

bool snapshot_within(struct store *store, struct window window, bool with_ci, struct error *error)
{
    return window_is_bounded(window) || with_ci ? compute(store, window, with_ci, false, error)
                                                : snapshot_refresh(store, error);
}

/* A second column is the time at which a host ends, which may have passed since the snapshot. */
static bool visit_rows(struct query query, result_visitor *visit, void *context, struct error *error)
{
    int64_t now = time_now();
    while (query_next(&query)) {
        GUARD(json_decref) json_t *result = json_loads(column_text(&query, 0), 0, NULL);
        if (!result) {
            query_end(&query);
            return failure(error, "%s: its statistics are damaged", store_path(query.store));
        }
        if (sqlite3_column_count(query.statement) > 1)
            json_object_set_new(
                result, "alive",
                json_boolean(!column_maybe(&query, 1).known || column_integer(&query, 1) > now));
        visit(result, context);
    }
    return query_finish(&query, error);
}

void collect_result(json_t *result, void *array)
{
    json_array_append(array, result);
}

static json_t *all_rows(struct query query, struct error *error)
{
    GUARD(json_decref) json_t *rows = json_array();
    return visit_rows(query, collect_result, rows, error) ? TAKE(rows) : NULL;
}

static json_t *first_row(struct query query, struct error *error)
{
    GUARD(json_decref) json_t *rows = all_rows(query, error);
    return !rows ? NULL : json_array_size(rows) ? json_incref(json_array_get(rows, 0)) : json_null();
}

json_t *snapshot_overview(struct store *store, struct error *error)
{
    return first_row(START("overview"), error);
}

json_t *snapshot_cluster(struct store *store, const char *id, struct error *error)
{
    return first_row(START("cluster", id), error);
}

json_t *snapshot_label(struct store *store, const char *label, struct error *error)
{
    return first_row(START("label", label), error);
}

json_t *snapshot_host(struct store *store, const char *name, struct error *error)
{
    GUARD(json_decref) json_t *lives = all_rows(START("host", name), error);
    return !lives || json_array_size(lives) ? TAKE(lives) : all_rows(START("physical_host", name), error);
}

bool snapshot_each_cohort(struct store *store, const char *kind, size_t most, result_visitor *visit,
                          void *context, struct error *error)
{
    int64_t limit = (int64_t)MIN(most, INT64_MAX);
    return visit_rows(text_equal(kind, "label") ? START("labels", limit) : START("clusters", limit), visit,
                      context, error);
}

bool snapshot_count_cohorts(struct store *store, const char *kind, size_t *count, struct error *error)
{
    int64_t found = 0;
    bool counted = query_number(START("cohort_count", kind), &found, error);
    *count = (size_t)found;
    return counted;
}

bool snapshot_each_host(struct store *store, result_visitor *visit, void *context, struct error *error)
{
    return visit_rows(START("hosts"), visit, context, error);
}
