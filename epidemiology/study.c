#include "epidemiology/study.h"

#include "base/text.h"
#include "epidemiology/cohort/partition.h"
#include "epidemiology/survey/slices.h"
#include "schema/user_sql.h"

enum { MOST_SLICES = 10 };

static bool select_numbers(struct store *store, const char *where, struct value_set *numbers,
                           struct error *error)
{
    GUARD(query_end) struct query query = {0};
    if (!user_cohort_start(store, where, &query, NULL, error))
        return failure_within(error, "--where");
    while (query_next(&query))
        value_set_add(numbers, column_integer(&query, 0));
    return query_finish(&query, error) || failure_within(error, "--where");
}

static struct survey *load_survey(struct store *store, const char *where, const struct crash_filter *filter,
                                  struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(crash_table_release) struct crash_table table = {0};
    GUARD(vector_release) member_list members = {0};
    if (!crash_table_update(&table, store, error) || !filter_select(filter, &table, store, &members, error))
        return NULL;
    struct value_set selected = value_set_new(&arena, &table, CRASH_NUMBER);
    if (where && !select_numbers(store, where, &selected, error))
        return NULL;
    struct population_options options = {&table, &members, filter->window, &selected, .keep_crashes = true};
    return survey_new(store, &options, error);
}

/* Without a condition the crashes are only to be counted, which needs no counters. */
static struct survey *read_survey(struct store *store, const char *where, const struct crash_filter *filter,
                                  struct error *error)
{
    GUARD(survey_free) struct survey *survey = load_survey(store, where, filter, error);
    bool loaded = survey && (!where || survey_measure(survey, store, true, error));
    store_rollback(store);
    return loaded ? TAKE(survey) : NULL;
}

static json_t *split_text(struct survey *survey, struct cohort cohort, const char *symbol)
{
    GUARD(arena_release) struct arena arena = {0};
    const struct fleet_finding *split = find_split(survey, cohort, symbol, &arena);
    return text_json(split ? split->text : NULL);
}

json_t *study_cohort(struct store *store, const char *where, struct window window, struct error *error)
{
    GUARD(survey_free)
    struct survey *survey = read_survey(store, where, &(struct crash_filter){.window = window}, error);
    if (!survey)
        return NULL;
    GUARD(vector_release) VECTOR(const struct episode *) selected = {0};
    FOR_EACH (episode, &survey->population->episodes)
        if (episode->selected)
            *vector_add(&selected) = episode;
    struct cohort cohort = {selected.items, selected.count};

    GUARD(arena_release) struct arena arena = {0};
    struct cohort_summary summary = describe_cohort(survey, cohort, &arena);
    json_t *result = cohort_to_json(&summary);
    json_object_set_new(result, "where", text_json(where));
    json_object_set_new(result, "split", split_text(survey, cohort, NULL));
    json_object_set_new(result, "labels", slices_of(survey, "label", true, MOST_SLICES));
    json_object_set_new(result, "clusters", slices_of(survey, "id", true, MOST_SLICES));
    json_object_set_new(result, "top_hosts", slices_of(survey, "host", true, MOST_SLICES));
    return result;
}

static void add_splits(struct survey *survey, json_t *slices)
{
    GUARD(partition_release) struct partition partition = partition_by(survey->population, BY_SYMBOL);
    GUARD(map_release) struct map cohorts = {0};
    FOR_EACH (group, &survey->population->groups[BY_SYMBOL])
        if ((*group)->name)
            map_add(&cohorts, (*group)->name, strlen((*group)->name))->value =
                &partition.cohorts[(*group)->index];
    size_t index;
    json_t *slice;
    json_array_foreach (slices, index, slice) {
        const char *symbol = json_member_text(slice, "symbol");
        const struct cohort *cohort = symbol ? map_get(&cohorts, symbol, strlen(symbol)) : NULL;

        json_object_set_new(slice, "split", cohort ? split_text(survey, *cohort, symbol) : json_null());
    }
}

json_t *study_slices(struct store *store, const char *key, const struct crash_filter *filter,
                     struct error *error)
{
    GUARD(survey_free) struct survey *survey = read_survey(store, NULL, filter, error);
    if (!survey)
        return NULL;
    if (survey->population->crash_count && !is_slice_key(survey->population, key)) {
        error_set(error,
                  "no crash or host has a label '%s'; --by also takes label, symbol, host, cpu, cpu_model, "
                  "program and build_id",
                  key);
        return NULL;
    }
    json_t *slices = slices_of(survey, key, false, SIZE_MAX);
    if (text_equal(key, "symbol"))
        add_splits(survey, slices);
    return slices;
}
