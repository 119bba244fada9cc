#include "epidemiology/cohort/workbench.h"

#include <math.h>

enum { LEAST_EPISODES = 3 };

struct workbench *workbench_new(const struct population *population)
{
    struct workbench *bench = NEW(struct workbench);
    const struct trait_table *traits = &population->traits;
    bench->population = population;
    bench->tallies = arena_allocate(&bench->arena, traits->traits.count, sizeof *bench->tallies);
    bench->dimension_tallies =
        arena_allocate(&bench->arena, traits->dimensions.count, sizeof(struct cohort_tally));
    bench->last_met = arena_allocate(&bench->arena, population->lives.count, sizeof *bench->last_met);
    return bench;
}

void workbench_free(struct workbench *bench)
{
    if (!bench)
        return;
    vector_release(&bench->touched);
    vector_release(&bench->traits);
    vector_release(&bench->of_crashes.episodes);
    vector_release(&bench->of_exposure.episodes);
    arena_release(&bench->arena);
    free(bench);
}

bool factor_covers(const struct population *population, const struct factor *factor,
                   const struct episode *episode)
{
    return factor->trait ? episode_has(population, episode, factor->trait)
                         : episode->machine == factor->machine;
}

bool factor_is_place(const struct factor *factor)
{
    return !factor->trait || factor->trait->dimension->kind == DIMENSION_PLACE ||
           factor->trait->dimension->kind == DIMENSION_AGE;
}

/* True once in a pass for each host. Episodes are in order of machine, and a host may have moved. */
static bool meets_host(struct workbench *bench, const struct episode *episode)
{
    if (!episode->life || bench->last_met[episode->life->index] == bench->pass)
        return false;
    bench->last_met[episode->life->index] = bench->pass;
    return true;
}

/* A large cohort is slow to fetch, so this one pass does all that needs no other result. */
static struct cohort_result count_cohort(struct workbench *bench, struct cohort cohort,
                                         size_t *dated_and_listed)
{
    struct cohort_result result = {.episodes = cohort.count, .seen = EMPTY_WINDOW};
    const struct episode *previous = NULL;
    double priced = 0;
    bench->pass++;
    FOR_EACH (each, &cohort) {
        const struct episode *episode = *each;
        prefetch_ahead(each, cohort.items + cohort.count);
        *dated_and_listed += episode_is_dated(bench->population, episode) && episode_is_listed(episode);
        result.crashes += episode->crashes;
        result.on_suspects += episode->on_suspect ? episode->crashes : 0;
        result.in_ci += episode->ci_job ? episode->crashes : 0;
        result.hosts += meets_host(bench, episode);
        result.machines += episode->machine && (!previous || previous->machine != episode->machine);
        if (episode->time != NO_TIME)
            result.seen =
                (struct window){MIN(result.seen.since, episode->time), MAX(result.seen.until, episode->last)};
        if (episode->life && !isnan(episode->life->price)) {
            result.hourly_price += episode->life->price * episode->crashes;
            priced += episode->crashes;
        }
        previous = episode;
    }
    /* A host without a price is taken to cost what the cohort's others do. */
    result.hourly_price = priced > 0 ? result.hourly_price / priced : NAN;
    return result;
}

static void count_factor(struct workbench *bench, struct cohort cohort, struct factor *factor)
{
    factor->episodes = 0;
    bench->pass++;
    FOR_EACH (episode, &cohort) {
        prefetch_ahead(episode, cohort.items + cohort.count);
        if (!factor_covers(bench->population, factor, *episode))
            continue;
        factor->episodes++;
        factor->crashes += (*episode)->crashes;
        factor->hosts += meets_host(bench, *episode);
    }
}

static int by_p(const void *a, const void *b)
{
    return COMPARE(((const struct factor *)a)->p, ((const struct factor *)b)->p);
}

/* Each dimension gets an equal part of the false-discovery rate, so that 20,000 hosts do not drown 6 regions.
 * The onset takes part as a factor with no dimension. */
static void keep_discoveries(const struct workbench *bench, struct cohort_result *result)
{
    factor_list *factors = &result->factors;
    if (result->onset.found)
        *vector_add(factors) = (struct factor){.p = result->onset.p};
    vector_sort(factors, by_p);
    GUARD(free) double *q = must_allocate(factors->count, sizeof *q);
    for (size_t i = 0; i < factors->count; i++)
        q[i] = factors->items[i].p;
    false_discovery_rates(q, factors->count, (double)bench->population->traits.names.count + 2);

    size_t kept = 0;
    result->onset.found = false;
    for (size_t i = 0; i < factors->count && q[i] <= MOST_Q; i++) {
        if (factors->items[i].dimension) {
            factors->items[i].q = q[i];
            factors->items[kept++] = factors->items[i];
        } else {
            result->onset.found = true;
            result->onset.q = q[i];
        }
    }
    factors->count = kept;
}

/* A build that every host took at once has no other crashes to be compared with. The step is its test. */
static void credit_arrival(struct cohort_result *result, const struct trait *trait)
{
    FOR_EACH (factor, &result->factors)
        if (factor->trait == trait) {
            factor->explains_onset = true;
            return;
        }
    if (trait->dimension->kind == DIMENSION_BUILD || trait->dimension->kind == DIMENSION_MODULE)
        *vector_add(&result->factors) = (struct factor){
            trait->dimension->name,       trait->value,         trait,           .explains_onset = true,
            .ratio = result->onset.ratio, .q = result->onset.q, .dispersion = 1, .expected = NAN};
}

struct cohort_result cohort_study(struct workbench *bench, struct cohort cohort)
{
    size_t dated_and_listed = 0;
    struct cohort_result result = count_cohort(bench, cohort, &dated_and_listed);
    if (cohort.count < LEAST_EPISODES || bench->population->extent == EXTENT_UNKNOWN)
        return result;
    GUARD(free) const struct episode **dated = must_resize(NULL, cohort.count + 1, sizeof(struct episode *));
    struct cohort in_time_order = {dated, list_by_time(bench->population, cohort.items, cohort.count, dated)};
    test_factors(bench, cohort, &result.factors);
    result.onset = test_onset(bench->population, in_time_order, dated_and_listed);
    keep_discoveries(bench, &result);
    if (result.onset.found)
        find_arrivals(bench, in_time_order, &result.onset);
    for (size_t i = 0; i < result.onset.arrivals; i++)
        credit_arrival(&result, result.onset.arrived[i]);
    FOR_EACH (factor, &result.factors)
        if (!factor->among) /* an arrival, which had no test of its own */
            count_factor(bench, cohort, factor);
    rank_factors(bench, cohort, &result.factors);
    FOR_EACH (factor, &result.factors)
        if (factor->among) {
            estimate_factor(factor);
            count_factor(bench, cohort, factor);
        }
    return result;
}

void cohort_result_release(struct cohort_result *result)
{
    vector_release(&result->factors);
}
