#include "epidemiology/history/measured.h"
#include "schema/history/around.h"
#include "schema/history/quantile.h"

#include <math.h>

/* One event in a fleet, such as a release, is one coincidence however many hosts it brings down; and so is
 * one bad afternoon on a host. */
#define FLEET_GAP (2 * STRETCH)
#define HOST_GAP (2 * HOUR)
/* Crashes and counters both follow the day's load, which is worth about this much risk. A factor must beat
 * it. */
static const double RISK_OF_LOAD = 2;
enum { LEAST_EXTREME = 3, MOST_METRICS = 8 };

struct metric_observation {
    const struct measure *measure;
    const struct episode *episode;
    size_t occasion;
};
typedef VECTOR(struct metric_observation) observation_list;

/* The observations of one series in one direction. */
struct metric_trial {
    struct metric_factor factor;
    const struct metric_observation *items;
    size_t count, cut;
};
typedef VECTOR(struct metric_trial) trial_list;

static int by_time(const void *first, const void *second)
{
    const struct episode *a = (*(const struct measured *const *)first)->episode,
                         *b = (*(const struct measured *const *)second)->episode;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a, b);
}

static int by_series(const void *first, const void *second)
{
    const struct measure *a = ((const struct metric_observation *)first)->measure,
                         *b = ((const struct metric_observation *)second)->measure;
    return a->series != b->series ? COMPARE(a->series->number, b->series->number) : COMPARE(a->low, b->low);
}

/* Gives the number of separate occasions. */
static size_t observe(const struct measurements *all, struct cohort cohort, observation_list *observations)
{
    GUARD(vector_release) VECTOR(const struct measured *) found = {0};
    FOR_EACH (episode, &cohort)
        if (all->by_episode[*episode - all->population->episodes.items])
            *vector_add(&found) = all->by_episode[*episode - all->population->episodes.items];
    vector_sort(&found, by_time);
    size_t kept = 0;
    for (size_t i = 0; found.count >= LEAST_EXTREME && i < found.count; i++) {
        const struct episode *episode = found.items[i]->episode;
        bool apart = !kept || episode->time - found.items[kept - 1]->episode->time >= FLEET_GAP;
        for (size_t k = kept; apart && k-- && episode->time - found.items[k]->episode->time < HOST_GAP;)
            apart = found.items[k]->episode->life != episode->life;
        if (!apart)
            continue;
        FOR_EACH (measure, found.items[i])
            *vector_add(observations) = (struct metric_observation){measure, episode, kept};
        found.items[kept++] = found.items[i];
    }
    vector_sort(observations, by_series);
    return kept;
}

/* Leaves out the occasions that `explained` marks, unless it is NULL. The chances differ from host to host,
 * which only narrows the distribution of their sum, so the binomial's tail is an upper bound. */
static struct metric_factor test_cut(const struct metric_trial *trial, size_t cut, const bool *explained)
{
    struct metric_factor factor = {trial->items->measure->series, trial->items->measure->low,
                                   CUT_SHARES[cut]};
    double doubted = 0;
    FOR_EACH (observation, trial) {
        double chance = observation->measure->chance[cut];
        if (explained && explained[observation->occasion])
            continue;
        factor.among++;
        factor.episodes += observation->measure->extreme[cut];
        factor.expected += chance;
        doubted += RISK_OF_LOAD * chance / (1 + (RISK_OF_LOAD - 1) * chance);
    }
    factor.p = factor.episodes < LEAST_EXTREME || factor.episodes < doubted + 1
                   ? 1
                   : fmin(1, CUTS * binomial_tail(factor.episodes, factor.among, doubted / factor.among));
    return factor;
}

static int by_p(const void *first, const void *second)
{
    const struct metric_factor *a = first, *b = second;
    return a->p != b->p ? COMPARE(a->p, b->p) : strcmp(a->series->name, b->series->name);
}

static trial_list run_trials(const observation_list *observations)
{
    trial_list trials = {0};
    const struct metric_observation *items = observations->items;
    for (size_t first = 0, end = 0; first < observations->count; first = end) {
        while (end < observations->count && !by_series(&items[first], &items[end]))
            end++;
        struct metric_trial trial = {{.p = INFINITY}, items + first, end - first};
        for (size_t cut = 0; cut < CUTS; cut++) {
            struct metric_factor factor = test_cut(&trial, cut, NULL);
            if (factor.p < trial.factor.p)
                trial = (struct metric_trial){factor, trial.items, trial.count, cut};
        }
        if (trial.count >= LEAST_EXTREME)
            *vector_add(&trials) = trial;
    }
    vector_sort(&trials, by_p);
    return trials;
}

static double median_of(double *values, size_t count)
{
    sort_values(values, count);
    return quantile_of(values, count, 0.5);
}

static void estimate(struct metric_trial *trial)
{
    struct metric_factor *factor = &trial->factor;
    GUARD(map_release) struct map hosts = {0};
    GUARD(free) double *before = must_allocate(2 * trial->count, sizeof *before);
    double *usual = before + trial->count;
    size_t count = 0;
    FOR_EACH (observation, trial) {
        if (!observation->measure->extreme[trial->cut])
            continue;
        before[count] = observation->measure->before;
        usual[count++] = observation->measure->usual;
        factor->crashes += observation->episode->crashes;
        map_add(&hosts, &observation->episode->life->index, sizeof(uint32_t));
    }
    factor->hosts = (uint32_t)hosts.count;
    factor->before = median_of(before, count);
    factor->usual = median_of(usual, count);
    factor->ratio = rate_ratio_of(factor->episodes, factor->among, factor->expected / factor->among);
}

/* A counter travels with a stronger one if it is not in excess where that one was ordinary. */
static const struct series *find_leader(const trial_list *trials, const struct metric_trial *trial,
                                        size_t occasions)
{
    for (const struct metric_trial *leader = trials->items; leader < trial; leader++) {
        GUARD(free) bool *explained = must_allocate(occasions, sizeof *explained);
        FOR_EACH (observation, leader)
            explained[observation->occasion] = observation->measure->extreme[0];
        if (!leader->factor.travels_with && test_cut(trial, trial->cut, explained).p > MOST_Q)
            return leader->factor.series;
    }
    return NULL;
}

metric_factor_list test_metrics(const struct measurements *measurements, struct cohort cohort)
{
    metric_factor_list factors = {0};
    if (!measurements || !measurements->by_episode || cohort.count < LEAST_EXTREME)
        return factors;
    GUARD(vector_release) observation_list observations = {0};
    size_t occasions = observe(measurements, cohort, &observations), passed = 0;
    GUARD(vector_release) trial_list trials = run_trials(&observations);
    GUARD(free) double *q = must_allocate(trials.count, sizeof *q);
    for (size_t i = 0; i < trials.count; i++)
        q[i] = trials.items[i].factor.p;
    /* All series share the part of the false-discovery rate that any other dimension gets. */
    false_discovery_rates(q, trials.count,
                          (double)trials.count * ((double)measurements->population->traits.names.count + 2));
    for (; passed < trials.count && q[passed] <= MOST_Q; passed++) {
        struct metric_trial *trial = &trials.items[passed];
        trial->factor.q = q[passed];
        trial->factor.travels_with = find_leader(&trials, trial, occasions);
        estimate(trial);
    }
    for (int followers = 0; followers <= 1; followers++)
        for (size_t i = 0; i < passed && factors.count < MOST_METRICS; i++)
            if ((trials.items[i].factor.travels_with != NULL) == followers)
                *vector_add(&factors) = trials.items[i].factor;
    return factors;
}
