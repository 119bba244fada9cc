#include "epidemiology/study/sample.h"

#include "schema/query.h"

/* A baseline of more crashes than this would hardly narrow any interval. */
enum { MOST_CONTROLS = 40000 };

static struct crash_filter setting_of(const struct crash_filter *filter)
{
    struct crash_filter setting = *filter;
    for (size_t i = 0; i < FILTER_COUNT; i++)
        if (!FILTER_KINDS[i].is_setting)
            setting.values[i] = NULL;
    return setting;
}

static void keep_standing(member_list *members, const struct condition *condition, enum study_standing least)
{
    member_list kept = {members->items, 0, members->capacity};
    FOR_EACH_MEMBER (member, members)
        members_offer(&kept, member, standing_of(condition, crash_value(member, CRASH_NUMBER)) >= least);
    *members = kept;
}

/* Whether crashes between the first and the last of the setting are left out of it, as by "on Mondays". */
static bool has_gaps(const struct crash_table *table, const member_list *setting,
                     const struct condition *condition)
{
    struct window span = EMPTY_WINDOW;
    FOR_EACH_MEMBER (member, setting)
        if (time_of(member) >= 0)
            span = (struct window){MIN(span.since, time_of(member)), MAX(span.until, time_of(member))};
    FOR_EACH_ROW (row, table) {
        uint32_t number = crash_value(row, CRASH_NUMBER);
        if (number < condition->size && condition->standings[number] == STANDING_OUTSIDE &&
            time_of(row) > span.since && time_of(row) < span.until)
            return true;
    }
    return false;
}

static enum population_extent extent_of(const struct crash_table *table, const struct crash_filter *setting,
                                        const member_list *members, const struct condition *condition)
{
    if (condition && condition->is_mixed)
        return EXTENT_UNKNOWN;
    if (filter_has_terms(setting) ||
        (condition && (condition->fixes_place || has_gaps(table, members, condition))))
        return EXTENT_PART;
    return EXTENT_FLEET;
}

/* The lot is the same in every run. The crashes of a loop share one, so that it stays one episode. */
static uint32_t lot_of(const struct crash_row *row)
{
    uint64_t place = crash_value(row, CRASH_HOST) ?: crash_value(row, CRASH_NUMBER);
    uint64_t key[] = {place << 32 | crash_value(row, CRASH_CLUSTER), (uint64_t)(time_of(row) / DAY)};
    return (uint32_t)hash_bytes(key, sizeof key);
}

static void thin_controls(member_list *members, const struct value_set *selected, size_t chosen)
{
    if (members->count <= chosen + MOST_CONTROLS)
        return;
    uint64_t limit = ((uint64_t)MOST_CONTROLS << 32) / (members->count - chosen);
    member_list kept = {members->items, 0, members->capacity};
    FOR_EACH_MEMBER (member, members)
        members_offer(&kept, member, value_set_matches(selected, member) || lot_of(member) < limit);
    *members = kept;
}

static struct population *load_population(struct study_sample *sample, struct store *store,
                                          const struct crash_table *table, const struct crash_filter *filter,
                                          const struct condition *condition, bool only_count,
                                          struct error *error)
{
    GUARD(vector_release) member_list members = {0};
    if (!filter_select(filter, table, store, &members, error))
        return NULL;
    keep_standing(&members, condition, STANDING_SELECTED);
    sample->selected = value_set_new(&sample->arena, table, CRASH_NUMBER);
    FOR_EACH_MEMBER (member, &members)
        value_set_add(&sample->selected, crash_value(member, CRASH_NUMBER));
    struct population_options options = {table, &members, filter->window, &sample->selected,
                                         .only_count = only_count};

    size_t chosen = members.count;
    if (chosen && !only_count) {
        struct crash_filter setting = setting_of(filter);
        vector_release(&members);
        if (!filter_select(&setting, table, store, &members, error))
            return NULL;
        keep_standing(&members, condition, STANDING_IN_SETTING);
        options.extent = extent_of(table, &setting, &members, condition);
        thin_controls(&members, &sample->selected, chosen);
    }
    struct population *population = population_load(store, &options, error);
    if (population && !only_count) {
        population_prepare(population);
        population_count_traits(population);
    }
    return population;
}

/* A name may have had several lives, which their first seconds tell apart. */
static struct map_entry *life_entry(struct map *lives, const char *name, struct maybe since)
{
    GUARD(free) char *key = must_format("%ld %s", since.known ? since.value : -1, name);
    return map_add(lives, key, strlen(key));
}

static bool load_verdicts(struct study_sample *sample, struct store *store, struct error *error)
{
    struct population *population = sample->survey.population;
    GUARD(map_release) struct map flagged = {0};
    struct query query = query_start(store, epidemiology_assets, "study/flagged_lives.sql");
    while (query_next(&query)) {
        enum verdict *verdict = arena_allocate(&sample->arena, 1, sizeof *verdict);
        *verdict = verdict_named(column_text(&query, 2));
        life_entry(&flagged, column_text(&query, 0), column_maybe(&query, 1))->value = verdict;
    }
    sample->verdicts = arena_allocate(&sample->arena, population->lives.count, sizeof *sample->verdicts);
    GUARD(free) bool *suspect = must_allocate(population->machines.count, sizeof *suspect);
    for (size_t i = 0; flagged.count && i < population->lives.count; i++) {
        const struct life *life = population->lives.items[i];
        struct maybe since = {life->alive.since / SECOND, life->listed && life->alive.since != NO_TIME};
        const enum verdict *verdict = life_entry(&flagged, life->name, since)->value;
        sample->verdicts[i] = verdict ? *verdict : VERDICT_OK;
        suspect[life->machine->index] |= sample->verdicts[i] >= VERDICT_DRAINED;
    }
    FOR_EACH (episode, &population->episodes)
        episode->on_suspect = episode->machine && !episode->before_repair && suspect[episode->machine->index];
    return query_finish(&query, error);
}

struct study_sample *study_sample_load(struct store *store, const struct crash_table *table,
                                       const struct crash_filter *filter, const struct condition *condition,
                                       bool only_count, struct error *error)
{
    GUARD(study_sample_free) struct study_sample *sample = NEW(struct study_sample);
    struct population *population =
        load_population(sample, store, table, filter, condition, only_count, error);
    sample->survey.population = population;
    if (!population || !load_verdicts(sample, store, error))
        return NULL;
    sample->survey.bench = only_count ? NULL : workbench_new(population);
    sample->fixes_program =
        filter->values[filter_named("program") - FILTER_KINDS] || (condition && condition->fixes_program);
    sample->fixes_counters = condition && (condition->fixes_counters || condition->is_mixed);
    sample->cohort.items =
        arena_allocate(&sample->arena, population->episodes.count, sizeof(struct episode *));
    FOR_EACH (episode, &population->episodes)
        if (episode->selected)
            sample->cohort.items[sample->cohort.count++] = episode;
    return TAKE(sample);
}

void study_sample_free(struct study_sample *sample)
{
    if (!sample)
        return;
    survey_release(&sample->survey);
    arena_release(&sample->arena);
    free(sample);
}
