/* Tests each trait and machine for an excess of a cohort's episodes. */
#include "epidemiology/cohort/workbench.h"

#include <math.h>

/* No inventory's weights are truer than this, and with enough crashes any error would pass. */
static const double LEAST_RATIO = 1.25;
/* With less, the p-value is above MOST_Q before any correction. */
static const double LEAST_EVIDENCE = 2.5;
/* One bug's rate differs between healthy hosts by about as much as its mean. */
static const double HOST_SHAPE = 1;
/* At that shape, one in 20 machines with a small share has three times its due, so less passes no test. */
static const double SMALL_SHARE = 0.01, USUAL_RATIO = 3;
enum { LEAST_HOST_EPISODES = 3 };

/* When the cohort's episodes on listed hosts happened. A trait's share of the exposure is taken at those
 * times, so that whatever merely came into the fleet along with the crashes is not blamed for them. */
struct timing {
    double episodes, untimed, in_period[PERIODS];
};

static size_t run_on_machine(struct cohort cohort, size_t start)
{
    size_t end = start;
    const struct machine *machine = cohort.items[start]->machine;
    do
        prefetch_ahead(cohort.items + end++, cohort.items + cohort.count);
    while (machine && end < cohort.count && cohort.items[end]->machine == machine);
    return end - start;
}

static void tally_run(struct workbench *bench, struct cohort run, size_t cohort_size)
{
    const struct population *population = bench->population;
    const struct machine *machine = run.items[0]->machine;
    double by_exposure = 0, by_crashes = 0;
    if (machine) {
        by_exposure = cohort_size * machine->exposure / population->exposure;
        by_crashes = (double)cohort_size * machine->episodes.count / population->episodes.count;
    }
    FOR_EACH (episode, &run) {
        episode_traits(population, *episode, &bench->traits);
        FOR_EACH (trait, &bench->traits) {
            struct cohort_tally *tally = &bench->tallies[(*trait)->index];
            if (!tally->episodes++)
                *vector_add(&bench->touched) = *trait;
            tally->excess += run.count - ((*trait)->dimension->by_exposure ? by_exposure : by_crashes);
            tally->controls += (*episode)->control;
        }
    }
}

static void tally_dimensions(struct workbench *bench)
{
    FOR_EACH (trait, &bench->touched) {
        struct cohort_tally *tally = &bench->dimension_tallies[(*trait)->dimension->index];
        tally->episodes += bench->tallies[(*trait)->index].episodes;
        tally->controls += bench->tallies[(*trait)->index].controls;
    }
}

static void clear_tallies(struct workbench *bench)
{
    FOR_EACH (trait, &bench->touched) {
        bench->tallies[(*trait)->index] = (struct cohort_tally){0};
        bench->dimension_tallies[(*trait)->dimension->index] = (struct cohort_tally){0};
    }
    bench->touched.count = 0;
}

static void time_run(const struct population *population, struct cohort run, struct timing *timing)
{
    FOR_EACH (episode, &run) {
        if (!episode_is_listed(*episode))
            continue;
        size_t period = (*episode)->time == NO_TIME ? PERIODS : period_of(population, (*episode)->time);
        if (period < PERIODS && population->period_exposure[period] > 0)
            timing->in_period[period]++;
        else
            timing->untimed++;
        timing->episodes++;
    }
}

static void spread_untimed(const struct population *population, struct timing *timing)
{
    double exposure = 0;
    for (size_t period = 0; period < PERIODS; period++)
        exposure += population->period_exposure[period];
    for (size_t period = 0; exposure > 0 && period < PERIODS; period++)
        timing->in_period[period] += timing->untimed * population->period_exposure[period] / exposure;
}

static bool test_by_exposure(const struct population *population, const struct timing *timing,
                             struct factor *factor)
{
    for (size_t period = 0; period < PERIODS; period++)
        if (timing->in_period[period] > 0)
            factor->expected += timing->in_period[period] * factor->trait->exposure[period] /
                                population->period_exposure[period];
    double share = factor->expected / timing->episodes;
    double x = factor->episodes / factor->dispersion, n = timing->episodes / factor->dispersion;
    if (share <= 0 || x * (1 - share) < LEAST_RATIO * share * (n - x))
        return false;
    factor->evidence = binomial_evidence(x, n, share);
    factor->p = factor->evidence < LEAST_EVIDENCE ? 1 : binomial_tail(x, n, share);
    factor->among = (uint32_t)timing->episodes;
    return factor->p < 1;
}

/* Each count is divided by `dispersion`, and rounded against the association. */
static struct two_by_two table_of(const struct factor *factor, double dispersion)
{
    double a = factor->episodes, b = factor->among - a, c = factor->controls_with,
           d = factor->controls_without;
    return (struct two_by_two){(int64_t)round(a / dispersion), (int64_t)ceil(b / dispersion),
                               (int64_t)ceil(c / dispersion), (int64_t)round(d / dispersion)};
}

static bool test_by_other_crashes(const struct workbench *bench, struct factor *factor)
{
    const struct trait *trait = factor->trait;
    const struct cohort_tally *own = &bench->dimension_tallies[trait->dimension->index];
    factor->among = own->episodes;
    factor->controls_with = trait->controls - bench->tallies[trait->index].controls;
    factor->controls_without = trait->dimension->controls - own->controls - factor->controls_with;
    struct two_by_two whole = table_of(factor, 1), t = table_of(factor, factor->dispersion);
    if (!t.a || !t.d || (double)t.a * t.d < LEAST_RATIO * t.b * t.c)
        return false;
    double pooled = (double)(t.a + t.c) / (t.a + t.b + t.c + t.d);
    factor->expected = (double)factor->among * whole.c / (whole.c + whole.d);
    factor->evidence =
        binomial_evidence(t.a, t.a + t.b, pooled) + binomial_evidence(t.d, t.c + t.d, 1 - pooled);
    factor->p = factor->evidence < LEAST_EVIDENCE ? 1 : fisher_tail(t);
    return factor->p < 1;
}

static void test_trait(const struct workbench *bench, const struct timing *timing, const struct trait *trait,
                       factor_list *candidates)
{
    const struct cohort_tally *tally = &bench->tallies[trait->index];
    /* Kish's design effect: ten episodes that one machine has beyond its share count as one. */
    struct factor factor = {trait->dimension->name,
                            trait->value,
                            trait,
                            .by_exposure = trait->dimension->by_exposure,
                            .dispersion = fmax(1, tally->excess / tally->episodes),
                            .episodes = tally->episodes};
    if (tally->episodes < 2 || !(factor.by_exposure ? test_by_exposure(bench->population, timing, &factor)
                                                    : test_by_other_crashes(bench, &factor)))
        return;
    factor.p *= *trait->dimension->name_values;
    *vector_add(candidates) = factor;
}

/* A machine's share goes by its exposure, raised if it has more than that share of the other crashes too. */
static void test_machine(const struct population *population, struct cohort run, size_t placed,
                         size_t cohort_size, factor_list *candidates)
{
    const struct machine *machine = run.items[0]->machine;
    if (run.count < LEAST_HOST_EPISODES)
        return;
    double share = machine->exposure / population->exposure;
    double others = (double)(population->episodes.count - cohort_size);
    share *= fmax(1, (HOST_SHAPE + machine->episodes.count - run.count) / (HOST_SHAPE + share * others));
    if (share < SMALL_SHARE && run.count < USUAL_RATIO * share * placed)
        return;
    double p = beta_binomial_tail((int64_t)run.count, (int64_t)placed, share, HOST_SHAPE);
    if (p > MOST_Q)
        return;
    *vector_add(candidates) = (struct factor){
        machine->physical ? "physical_host" : "host",
        machine->name,
        .machine = machine,
        .by_exposure = population->by_inventory,
        .p = p * population->machines.count,
        .evidence = -log(fmax(p, 1e-300)),
        .dispersion = 1,
        .expected = share * placed,
        .episodes = (uint32_t)run.count,
        .among = (uint32_t)placed,
    };
}

void test_factors(struct workbench *bench, struct cohort cohort, factor_list *candidates)
{
    const struct population *population = bench->population;
    size_t placed = cohort.count;
    while (placed && !cohort.items[cohort.count - placed]->machine) /* those without one come first */
        placed--;
    struct timing timing = {0};
    for (size_t start = 0, length; start < cohort.count; start += length) {
        struct cohort run = {cohort.items + start, length = run_on_machine(cohort, start)};
        tally_run(bench, run, cohort.count);
        time_run(population, run, &timing);
        test_machine(population, run, placed, cohort.count, candidates);
    }
    spread_untimed(population, &timing);
    tally_dimensions(bench);
    FOR_EACH (trait, &bench->touched)
        test_trait(bench, &timing, *trait, candidates);
    clear_tallies(bench);
}

void estimate_factor(struct factor *factor)
{
    if (factor->by_exposure || factor->machine) {
        factor->ratio = rate_ratio_of(factor->episodes / factor->dispersion,
                                      factor->among / factor->dispersion, factor->expected / factor->among);
        return;
    }
    /* The other crashes stand in for the exposure, which makes the odds ratio an estimate of the rate ratio.
     */
    struct two_by_two t = table_of(factor, 1);
    factor->ratio.estimate = t.b && t.c ? (double)t.a * t.d / ((double)t.b * t.c) : INFINITY;
    factor->ratio.interval = odds_ratio_interval(table_of(factor, factor->dispersion));
}
