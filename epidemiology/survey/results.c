#include "epidemiology/survey/results.h"

#include "epidemiology/cohort/partition.h"

/* The overview's findings are drawn from this many of the largest clusters. */
enum { LEADING_CLUSTERS = 300, LEAST_SPLIT_EPISODES = 6 };
/* An export may give every running host its own time as `until`. They are taken to live on for this long. */
#define EXPORT_GRACE (2 * DAY)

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

static void add_cohort(struct results *results, const char *kind, const struct ranked_result *ranked,
                       const json_t *object)
{
    *vector_add(&results->cohorts) =
        (struct cohort_row){kind, ranked->group->name, body_of(results, object), ranked->crashes,
                            (int64_t)member_number(object, "hosts")};
}

/* Returns the findings by symbol, largest first. */
static json_t *find_splits(struct survey *survey)
{
    GUARD(partition_release) struct partition partition = partition_by(survey->population, BY_SYMBOL);
    GUARD(vector_release) ranking ranks = rank_groups(survey->population, &partition, BY_SYMBOL);
    json_t *splits = json_object();
    FOR_EACH (ranked, &ranks) {
        if (ranked->cohort.count < LEAST_SPLIT_EPISODES)
            continue;
        GUARD(free) char *subject = must_format("The crashes in %s", ranked->group->name);
        json_t *finding = find_split(survey, ranked->cohort, subject);
        if (!finding)
            continue;
        json_object_set_new(finding, "symbol", text_json(ranked->group->name));
        json_object_set_new_nocheck(splits, ranked->group->name, finding);
    }
    return splits;
}

static json_t *describe_cluster(struct survey *survey, const struct ranked_result *ranked,
                                const json_t *splits)
{
    const char *symbol = commonest_group(ranked->cohort, BY_SYMBOL)->name;
    json_t *cluster = object_of((const struct json_member[]){
        {"id", text_json(ranked->group->name)},
        {"label", text_json(commonest_group(ranked->cohort, BY_LABEL)->name)},
        {"signature", text_json(ranked->group->signature)},
        {"symbol", text_json(symbol)},
        {0},
    });
    describe_cohort(survey, ranked->cohort, cluster);
    const char *split = symbol ? json_member_text(json_object_get(splits, symbol), "text") : NULL;
    json_object_set_new(cluster, "split", text_json(split));
    return cluster;
}

/* Returns the leading ones. */
static json_t *add_clusters(struct results *results, struct survey *survey, const json_t *splits)
{
    GUARD(partition_release) struct partition partition = partition_by(survey->population, BY_CLUSTER);
    GUARD(vector_release) ranking ranks = rank_groups(survey->population, &partition, BY_CLUSTER);
    json_t *leading = json_array();
    FOR_EACH (ranked, &ranks) {
        GUARD(json_decref) json_t *cluster = describe_cluster(survey, ranked, splits);
        add_cohort(results, "cluster", ranked, cluster);
        if (json_array_size(leading) < LEADING_CLUSTERS)
            json_array_append(leading, cluster);
    }
    return leading;
}

static void add_labels(struct results *results, struct survey *survey)
{
    GUARD(partition_release) struct partition partition = partition_by(survey->population, BY_LABEL);
    GUARD(vector_release) ranking ranks = rank_groups(survey->population, &partition, BY_LABEL);
    FOR_EACH (ranked, &ranks) {
        GUARD(json_decref) json_t *label = json_pack("{ss}", "label", ranked->group->name);
        describe_cohort(survey, ranked->cohort, label);
        add_cohort(results, "label", ranked, label);
    }
}

static int by_gravity(const void *first, const void *second)
{
    const struct host_row *a = first, *b = second;
    if (a->verdict != b->verdict)
        return COMPARE(b->verdict, a->verdict);
    if (a->verdict != VERDICT_OK && a->p != b->p)
        return COMPARE(a->p, b->p);
    if (a->life->crashes != b->life->crashes)
        return COMPARE(b->life->crashes, a->life->crashes);
    int order = strcmp(a->life->name, b->life->name);
    return order ? order : COMPARE(a->life->alive.since, b->life->alive.since);
}

/* The time at which the whole inventory ends, if several hosts end with it; else NO_TIME. */
static int64_t export_time(const struct population *population)
{
    int64_t last = NO_TIME;
    size_t ending = 0;
    FOR_EACH (life, &population->lives)
        if ((*life)->listed && (*life)->alive.until >= last) {
            ending = (*life)->alive.until == last ? ending + 1 : 1;
            last = (*life)->alive.until;
        }
    return ending > 1 && last != INT64_MAX ? last : NO_TIME;
}

static void add_hosts(struct results *results, const struct survey *survey)
{
    int64_t exported = export_time(survey->population);
    FOR_EACH (each, &survey->population->lives) {
        const struct life *life = *each;
        GUARD(json_decref) json_t *host = host_to_json(survey->verdicts, life);
        int64_t until = life->alive.until + (life->alive.until == exported ? EXPORT_GRACE : 0);
        *vector_add(&results->hosts) = (struct host_row){life,
                                                         verdict_of(survey->verdicts, life),
                                                         assessment_of(survey->verdicts, life)->p,
                                                         {until, until != INT64_MAX},
                                                         body_of(results, host)};
    }
    vector_sort(&results->hosts, by_gravity);
}

struct results results_of(struct survey *survey, const struct ruleset *rules)
{
    struct results results = {0};
    GUARD(json_decref) json_t *splits = find_splits(survey);
    GUARD(json_decref) json_t *leading = add_clusters(&results, survey, splits);
    add_labels(&results, survey);
    add_hosts(&results, survey);
    GUARD(json_decref) json_t *overview = describe_overview(survey, rules, splits, leading);
    results.overview = body_of(&results, overview);
    return results;
}

void results_release(struct results *results)
{
    vector_release(&results->cohorts);
    vector_release(&results->hosts);
    arena_release(&results->arena);
}
