#include "epidemiology/survey/results.h"

#include "epidemiology/cohort/partition.h"
#include "epidemiology/keyed.h"

/* The overview's findings are drawn from this many of the largest clusters. */
enum { LEADING_CLUSTERS = 300, LEAST_SPLIT_EPISODES = 6, MOST_SPLITS = 5 };
enum { SMALL_CLUSTER = 8 /* crashes */, SMALL_CLUSTERS_A_JOB = 256 };

struct ranked_result {
    const struct population_group *group;
    struct cohort cohort;
};
typedef VECTOR(struct ranked_result) ranking;

/* The largest come first, and equals in their order of arrival. */
static ranking rank_groups(const struct population *population, const struct partition *partition,
                           enum grouping grouping)
{
    GUARD(vector_release) keyed_list order = {0};
    keyed_reset(&order, population->groups[grouping].count);
    FOR_EACH (group, &population->groups[grouping])
        order.items[(*group)->index] = (struct keyed){UINT32_MAX - (*group)->crashes, *group};
    keyed_sort(&order);
    ranking ranks = {0};
    FOR_EACH (each, &order) {
        const struct population_group *group = each->item;
        if (group->name)
            *vector_add(&ranks) = (struct ranked_result){group, partition->cohorts[group->index]};
    }
    return ranks;
}

/* The cohorts and the hosts are independent of each other, and so are jobs for several threads. Each job
 * fills a place of its own. */
struct survey_jobs {
    struct results *results;
    const struct ruleset *rules;
    struct survey surveys[WIDEST_PARALLEL]; /* they differ only in their workbenches */
    struct partition partitions[BY_SYMBOL + 1];
    ranking ranks[BY_SYMBOL + 1];
    struct fleet_finding **splits; /* by a symbol's index */
    summary_list leading;
};

static struct cohort_row row_of(const struct population_group *group, const struct cohort_summary *cohort,
                                struct arena *arena)
{
    GUARD(buffer_release) struct buffer body = {.limit = SIZE_MAX / 2};
    cohort_write_json(cohort, &body);
    return (struct cohort_row){group->number, group->name, arena_copy_span(arena, body.data, body.size),
                               cohort->crashes, cohort->hosts};
}

static void rank_grouping(void *context, size_t grouping, size_t thread)
{
    struct survey_jobs *jobs = context;
    const struct population *population = jobs->surveys[thread].population;
    jobs->partitions[grouping] = partition_by(population, grouping);
    jobs->ranks[grouping] = rank_groups(population, &jobs->partitions[grouping], grouping);
}

static void split_symbol(void *context, size_t index, size_t thread)
{
    struct survey_jobs *jobs = context;
    const struct ranked_result *ranked = &jobs->ranks[BY_SYMBOL].items[index];
    if (ranked->cohort.count >= LEAST_SPLIT_EPISODES)
        jobs->splits[ranked->group->index] = find_split(&jobs->surveys[thread], ranked->cohort,
                                                        ranked->group->name, &jobs->results->arenas[thread]);
}

static struct cohort_row describe_label(struct survey_jobs *jobs, size_t index, size_t thread)
{
    const struct ranked_result *ranked = &jobs->ranks[BY_LABEL].items[index];
    struct arena *arena = &jobs->results->arenas[thread];
    struct cohort_summary label = describe_cohort(&jobs->surveys[thread], ranked->cohort, arena);
    label.label = ranked->group->name;
    return row_of(ranked->group, &label, arena);
}

static struct cohort_row describe_cluster(struct survey_jobs *jobs, size_t index, size_t thread)
{
    const struct ranked_result *ranked = &jobs->ranks[BY_CLUSTER].items[index];
    struct arena *arena = &jobs->results->arenas[thread];
    GUARD(arena_release) struct arena temporary = {0};
    bool leads = index < jobs->leading.count;
    const struct population_group *symbol = commonest_group(ranked->cohort, BY_SYMBOL);
    struct cohort_summary cluster =
        describe_cohort(&jobs->surveys[thread], ranked->cohort, leads ? arena : &temporary);
    cluster.id = ranked->group->name;
    cluster.signature = ranked->group->signature;
    cluster.label = commonest_group(ranked->cohort, BY_LABEL)->name;
    cluster.symbol = symbol->name;
    cluster.split = jobs->splits[symbol->index] ? jobs->splits[symbol->index]->text : NULL;
    if (leads)
        jobs->leading.items[index] = cluster;
    return row_of(ranked->group, &cluster, arena);
}

/* The labels are the longest jobs, and so begin first. Their rows come after the clusters'. */
static void describe_large(void *context, size_t index, size_t thread)
{
    struct survey_jobs *jobs = context;
    struct cohort_row *rows = jobs->results->cohorts.items;
    size_t labels = jobs->ranks[BY_LABEL].count;
    if (index < labels)
        rows[jobs->ranks[BY_CLUSTER].count + index] = describe_label(jobs, index, thread);
    else
        rows[index - labels] = describe_cluster(jobs, index - labels, thread);
}

static void describe_small(void *context, size_t job, size_t thread)
{
    struct survey_jobs *jobs = context;
    struct results *results = jobs->results;
    size_t first = results->small.first + job * SMALL_CLUSTERS_A_JOB;
    for (size_t index = first; index < MIN(first + SMALL_CLUSTERS_A_JOB, results->small.end); index++)
        results->cohorts.items[index] = describe_cluster(jobs, index, thread);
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

static void describe_host(void *context, size_t index, size_t thread)
{
    struct survey_jobs *jobs = context;
    const struct verdicts *verdicts = jobs->surveys[thread].verdicts;
    const struct life *life = verdicts->population->lives.items[index];
    GUARD(arena_release) struct arena arena = {0};
    struct host_summary host = summarize_host(verdicts, life, &arena);
    GUARD(buffer_release) struct buffer body = {.limit = SIZE_MAX / 2};
    host_write_json(&host, &body);
    int64_t end = end_of(verdicts, life);
    jobs->results->hosts.items[index] = (struct host_row){
        .life = life,
        .verdict = host.verdict,
        .alive = host.alive,
        .p = assessment_of(verdicts, life)->p,
        .finish = {end, end != INT64_MAX},
        .body = arena_copy_span(&jobs->results->arenas[thread], body.data, body.size),
    };
}

static json_t *crashes_by_program(const struct population *population)
{
    json_t *programs = json_object();
    FOR_EACH (build, &population->builds)
        if ((*build)->program)
            count_member(programs, (*build)->program->value, (int64_t)(*build)->crashes);
    return programs;
}

static void survey_jobs_free(struct survey_jobs *jobs)
{
    if (!jobs)
        return;
    for (size_t thread = 1; thread < WIDEST_PARALLEL; thread++)
        workbench_free(jobs->surveys[thread].bench);
    for (size_t grouping = 0; grouping <= BY_SYMBOL; grouping++) {
        partition_release(&jobs->partitions[grouping]);
        vector_release(&jobs->ranks[grouping]);
    }
    free(jobs->splits);
    vector_release(&jobs->leading);
    free(jobs);
}

static void make_room(struct survey_jobs *jobs, const struct population *population)
{
    struct results *results = jobs->results;
    const ranking *clusters = &jobs->ranks[BY_CLUSTER];
    jobs->splits = must_allocate(population->groups[BY_SYMBOL].count, sizeof(struct fleet_finding *));
    while (jobs->leading.count < MIN(clusters->count, LEADING_CLUSTERS))
        vector_add(&jobs->leading);
    while (results->cohorts.count < clusters->count + jobs->ranks[BY_LABEL].count)
        vector_add(&results->cohorts);
    while (results->hosts.count < population->lives.count)
        vector_add(&results->hosts);
    results->small = (struct row_range){clusters->count, clusters->count};
    while (results->small.first && clusters->items[results->small.first - 1].group->crashes <= SMALL_CLUSTER)
        results->small.first--;
}

void results_begin(struct results *results, struct survey *survey, const struct ruleset *rules)
{
    struct survey_jobs *jobs = results->jobs = NEW(struct survey_jobs);
    *jobs = (struct survey_jobs){results, rules, {*survey}};
    for (size_t thread = 1; thread < WIDEST_PARALLEL; thread++) {
        jobs->surveys[thread] = *survey;
        jobs->surveys[thread].bench = workbench_new(survey->population);
    }
    parallel_for(COUNT_OF(jobs->ranks), rank_grouping, jobs);
    make_room(jobs, survey->population);
    parallel_for(jobs->ranks[BY_SYMBOL].count, split_symbol, jobs);
    parallel_for((results->small.end - results->small.first) / SMALL_CLUSTERS_A_JOB + 1, describe_small,
                 jobs);
    parallel_for(results->hosts.count, describe_host, jobs);
    vector_sort(&results->hosts, by_gravity);
}

static const char *overview_body(const struct survey_jobs *jobs, struct arena *arena)
{
    GUARD(overview_release) struct overview overview = {0};
    FOR_EACH (ranked, &jobs->ranks[BY_SYMBOL])
        if (jobs->splits[ranked->group->index] && overview.findings.count < MOST_SPLITS)
            *vector_add(&overview.findings) = *jobs->splits[ranked->group->index];
    describe_overview(&overview, jobs->surveys, jobs->rules, &jobs->leading, arena);
    GUARD(json_decref) json_t *json = overview_to_json(&overview);
    json_object_set_new(json, "programs", crashes_by_program(jobs->surveys->population));
    GUARD(free) char *body = json_dumps(json, JSON_COMPACT);
    return arena_copy(arena, body);
}

void results_finish(struct results *results)
{
    struct survey_jobs *jobs = TAKE(results->jobs);
    parallel_for(jobs->ranks[BY_LABEL].count + results->small.first, describe_large, jobs);
    results->overview = overview_body(jobs, results->arenas);
    survey_jobs_free(jobs);
}

void results_release(struct results *results)
{
    survey_jobs_free(results->jobs);
    vector_release(&results->cohorts);
    vector_release(&results->hosts);
    for (size_t thread = 0; thread < WIDEST_PARALLEL; thread++)
        arena_release(&results->arenas[thread]);
}
