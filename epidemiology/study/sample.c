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

static enum population_extent extent_of(const struct crash_table *table, const struct crash_filter *setting,
                                        const member_list *members, const struct condition *condition)
{
    if (condition && condition->is_mixed)
        return EXTENT_UNKNOWN;
    if (filter_has_terms(setting) ||
        (condition && (condition->fixes_place || condition_has_gaps(condition, table, members))))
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

bool study_choose(struct store *store, const struct crash_table *table, const struct study_question *question,
                  member_list *chosen, struct error *error)
{
    if (!filter_select(question->filter, table, store, chosen, error))
        return false;
    condition_keep(question->condition, STANDING_SELECTED, chosen);
    return true;
}

/* Widens the chosen crashes to their setting. */
static bool add_controls(struct store *store, const struct study_question *question, member_list *members,
                         struct population_options *options, struct error *error)
{
    size_t chosen = members->count;
    struct crash_filter setting = setting_of(question->filter);
    vector_release(members);
    if (!filter_select(&setting, options->table, store, members, error))
        return false;
    condition_keep(question->condition, STANDING_IN_SETTING, members);
    options->extent = extent_of(options->table, &setting, members, question->condition);
    thin_controls(members, options->selected, chosen);
    members->capacity = members->count + 1;
    members->items = must_resize(members->items, members->capacity, sizeof(struct crash_row *));
    return true;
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
    GUARD(map_release) struct map names = {0};
    struct query query = query_start(store, epidemiology_assets, "study/flagged_lives.sql");
    while (query_next(&query)) {
        enum verdict *verdict = arena_allocate(&sample->arena, 1, sizeof *verdict);
        *verdict = verdict_named(column_text(&query, 2));
        life_entry(&flagged, column_text(&query, 0), column_maybe(&query, 1))->value = verdict;
        map_add(&names, column_text(&query, 0), strlen(column_text(&query, 0)))->value = verdict;
    }
    sample->verdicts = arena_allocate(&sample->arena, population->lives.count, sizeof *sample->verdicts);
    GUARD(free) bool *suspect = must_allocate(population->machines.count, sizeof *suspect);
    for (size_t i = 0; flagged.count && i < population->lives.count; i++) {
        const struct life *life = population->lives.items[i];
        if (!map_get(&names, life->name, strlen(life->name)))
            continue;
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
                                       const struct study_question *question, member_list *members,
                                       struct error *error)
{
    GUARD(study_sample_free) struct study_sample *sample = NEW(struct study_sample);
    const struct condition *condition = question->condition;
    sample->only_counts = question->use == SAMPLE_FOR_COUNTS;
    sample->fixes_program = question->filter->values[filter_named("program") - FILTER_KINDS] ||
                            (condition && condition->fixes_program);
    sample->fixes_counters = condition && (condition->fixes_counters || condition->is_mixed);
    sample->selected = value_set_new(&sample->arena, table, CRASH_NUMBER);
    FOR_EACH_MEMBER (member, members)
        value_set_add(&sample->selected, crash_value(member, CRASH_NUMBER));
    struct population_options options = {table,
                                         members,
                                         question->filter->window,
                                         &sample->selected,
                                         .only_count = sample->only_counts,
                                         .with_symbols = question->use == SAMPLE_FOR_SYMBOLS};
    if (members->count && !sample->only_counts && !add_controls(store, question, members, &options, error))
        return NULL;
    sample->survey.population = population_load(store, &options, error);
    return sample->survey.population ? TAKE(sample) : NULL;
}

bool study_sample_prepare(struct study_sample *sample, struct store *store, struct error *error)
{
    struct population *population = sample->survey.population;
    if (!sample->only_counts) {
        population_prepare(population);
        population_count_traits(population);
        sample->survey.bench = workbench_new(population);
    }
    sample->cohort.items =
        arena_allocate(&sample->arena, population->episodes.count, sizeof(struct episode *));
    FOR_EACH (episode, &population->episodes)
        if (episode->selected)
            sample->cohort.items[sample->cohort.count++] = episode;
    return load_verdicts(sample, store, error);
}

void study_sample_free(struct study_sample *sample)
{
    if (!sample)
        return;
    survey_release(&sample->survey);
    arena_release(&sample->arena);
    free(sample);
}
