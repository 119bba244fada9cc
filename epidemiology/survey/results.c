#include "epidemiology/survey/results.h"

#include "epidemiology/cohort/partition.h"

/* The overview's findings are drawn from this many of the largest clusters. */
enum { LEADING_CLUSTERS = 300, LEAST_SPLIT_EPISODES = 6, MOST_SPLITS = 5 };

struct ranked_result {
    const struct population_group *group;
    struct cohort cohort;
    int64_t crashes;
    size_t place; /* in order of arrival */
};
typedef VECTOR(struct ranked_result) ranking;

static int by_crashes(const void *first, const void *second)
{
    const struct ranked_result *a = first, *b = second;
    return a->crashes != b->crashes ? COMPARE(b->crashes, a->crashes) : COMPARE(a->place, b->place);
}

static ranking rank_groups(const struct population *population, const struct partition *partition,
                           enum grouping grouping)
{
    ranking ranks = {0};
    FOR_EACH (group, &population->groups[grouping]) {
        struct ranked_result ranked = {*group, partition->cohorts[(*group)->index], (*group)->crashes,
                                       ranks.count};
        if ((*group)->name)
            *vector_add(&ranks) = ranked;
    }
    vector_sort(&ranks, by_crashes);
    return ranks;
}

static const char *body_of(struct results *results, const json_t *object)
{
    GUARD(free) char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(6));
    return arena_copy(&results->arena, text);
}

static void add_cohort(struct results *results, const char *kind, const char *key,
                       const struct cohort_summary *cohort)
{
    GUARD(json_decref) json_t *json = cohort_to_json(cohort);
    *vector_add(&results->cohorts) =
        (struct cohort_row){kind, key, body_of(results, json), cohort->crashes, cohort->hosts};
}

/* Gives each symbol's split in words, or NULL, by its index. The largest splits become findings. */
static const char **find_splits(struct survey *survey, finding_list *findings, struct arena *arena)
{
    GUARD(partition_release) struct partition partition = partition_by(survey->population, BY_SYMBOL);
    GUARD(vector_release) ranking ranks = rank_groups(survey->population, &partition, BY_SYMBOL);
    const char **texts = arena_allocate(arena, partition.count, sizeof *texts);
    FOR_EACH (ranked, &ranks) {
        if (ranked->cohort.count < LEAST_SPLIT_EPISODES)
            continue;
        const struct fleet_finding *split = find_split(survey, ranked->cohort, ranked->group->name, arena);
        texts[ranked->group->index] = split ? split->text : NULL;
        if (split && findings->count < MOST_SPLITS)
            *vector_add(findings) = *split;
    }
    return texts;
}

/* Gives the leading ones, for the caller to release. */
static summary_list add_clusters(struct results *results, struct survey *survey, const char *const *splits)
{
    GUARD(partition_release) struct partition partition = partition_by(survey->population, BY_CLUSTER);
    GUARD(vector_release) ranking ranks = rank_groups(survey->population, &partition, BY_CLUSTER);
    summary_list leading = {0};
    FOR_EACH (ranked, &ranks) {
        GUARD(arena_release) struct arena temporary = {0};
        bool leads = leading.count < LEADING_CLUSTERS;
        const struct population_group *symbol = commonest_group(ranked->cohort, BY_SYMBOL);
        struct cohort_summary cluster =
            describe_cohort(survey, ranked->cohort, leads ? &results->arena : &temporary);
        cluster.id = ranked->group->name;
        cluster.signature = ranked->group->signature;
        cluster.label = commonest_group(ranked->cohort, BY_LABEL)->name;
        cluster.symbol = symbol->name;
        cluster.split = splits[symbol->index];
        add_cohort(results, "cluster", cluster.id, &cluster);
        if (leads)
            *vector_add(&leading) = cluster;
    }
    return leading;
}

static void add_labels(struct results *results, struct survey *survey)
{
    GUARD(partition_release) struct partition partition = partition_by(survey->population, BY_LABEL);
    GUARD(vector_release) ranking ranks = rank_groups(survey->population, &partition, BY_LABEL);
    FOR_EACH (ranked, &ranks) {
        struct cohort_summary label = describe_cohort(survey, ranked->cohort, &results->arena);
        label.label = ranked->group->name;
        add_cohort(results, "label", label.label, &label);
    }
}

/* Within a verdict, the hosts that still run come first. */
static int by_gravity(const void *first, const void *second)
{
    const struct host_row *a = first, *b = second;
    if (a->verdict != b->verdict)
        return COMPARE(b->verdict, a->verdict);
    if (a->verdict != VERDICT_OK && a->alive != b->alive)
        return COMPARE(b->alive, a->alive);
    if (a->verdict != VERDICT_OK && a->p != b->p)
        return COMPARE(a->p, b->p);
    if (a->life->crashes != b->life->crashes)
        return COMPARE(b->life->crashes, a->life->crashes);
    int order = strcmp(a->life->name, b->life->name);
    return order ? order : COMPARE(a->life->alive.since, b->life->alive.since);
}

static void add_hosts(struct results *results, const struct survey *survey)
{
    FOR_EACH (life, &survey->population->lives) {
        GUARD(arena_release) struct arena arena = {0};
        struct host_summary host = summarize_host(survey->verdicts, *life, &arena);
        GUARD(json_decref) json_t *json = host_to_json(&host);
        int64_t end = end_of(survey->verdicts, *life);
        *vector_add(&results->hosts) = (struct host_row){
            .life = *life,
            .verdict = host.verdict,
            .alive = host.alive,
            .p = assessment_of(survey->verdicts, *life)->p,
            .finish = {end, end != INT64_MAX},
            .body = body_of(results, json),
        };
    }
    vector_sort(&results->hosts, by_gravity);
}

static json_t *crashes_by_program(const struct population *population)
{
    json_t *programs = json_object();
    FOR_EACH (episode, &population->episodes)
        if (episode->build->program)
            count_member(programs, episode->build->program->value, episode->crashes);
    return programs;
}

struct results results_of(struct survey *survey, const struct ruleset *rules)
{
    struct results results = {0};
    GUARD(overview_release) struct overview overview = {0};
    const char **splits = find_splits(survey, &overview.findings, &results.arena);
    GUARD(vector_release) summary_list leading = add_clusters(&results, survey, splits);
    add_labels(&results, survey);
    add_hosts(&results, survey);
    describe_overview(&overview, survey, rules, &leading, &results.arena);
    GUARD(json_decref) json_t *json = overview_to_json(&overview);
    json_object_set_new(json, "programs", crashes_by_program(survey->population));
    results.overview = body_of(&results, json);
    return results;
}

void results_release(struct results *results)
{
    vector_release(&results->cohorts);
    vector_release(&results->hosts);
    arena_release(&results->arena);
}
