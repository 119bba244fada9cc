/* Tells causes from what travels with them. A factor travels with a stronger one if, given the stronger one,
 * its episodes are no longer in excess. */
#include "epidemiology/cohort/workbench.h"

#include <math.h>

static void sample_crashes(const struct population *population, episode_list *sample)
{
    size_t count = population->episodes.count, size = MIN(count, SAMPLE_SIZE);
    for (size_t i = 0; i < size; i++)
        *vector_add(sample) = population->episodes.items[i * count / size];
}

/* Moments in the listed hosts' lives, in proportion to their exposure. */
static void sample_exposure(const struct population *population, episode_list *sample)
{
    const double golden_ratio = 0.6180339887498949; /* its multiples spread evenly over a life */
    double stride = exposure_until(population, population->span.until) / SAMPLE_SIZE, owed = stride / 2;
    FOR_EACH (life, &population->lives) {
        struct window alive = window_overlap((*life)->alive, population->span);
        owed += (*life)->listed ? life_exposure(*life, alive) : 0;
        while (owed >= stride && sample->count < SAMPLE_SIZE) {
            int64_t time =
                alive.since + (int64_t)(window_length(alive) * fmod(sample->count * golden_ratio, 1));
            *vector_add(sample) = (struct episode){time, time, *life};
            owed -= stride;
        }
    }
}

static const uint64_t *members_of(struct workbench *bench, bool by_exposure, const struct trait *trait)
{
    struct cohort_sample *sample = by_exposure ? &bench->of_exposure : &bench->of_crashes;
    if (!sample->members) {
        sample->members =
            arena_allocate(&bench->arena, bench->population->traits.traits.count, sizeof(uint64_t *));
        (by_exposure ? sample_exposure : sample_crashes)(bench->population, &sample->episodes);
    }
    uint64_t **members = &sample->members[trait->index];
    if (!*members) {
        *members = arena_allocate(&bench->arena, SAMPLE_WORDS, sizeof **members);
        for (size_t i = 0; i < sample->episodes.count; i++)
            (*members)[i / 64] |= (uint64_t)episode_has(bench->population, &sample->episodes.items[i], trait)
                                  << i % 64;
    }
    return *members;
}

/* In the fleet at large: how much of the trait `given` also has `other`. NAN if it is too rare to tell. */
static double overlap(struct workbench *bench, const struct trait *given, const struct trait *other)
{
    bool by_exposure = given->dimension->by_exposure && other->dimension->by_exposure;
    const uint64_t *a = members_of(bench, by_exposure, given), *b = members_of(bench, by_exposure, other);
    int both = 0, all = 0;
    for (size_t word = 0; word < SAMPLE_WORDS; word++) {
        all += __builtin_popcountll(a[word]);
        both += __builtin_popcountll(a[word] & b[word]);
    }
    return all ? (double)both / all : NAN;
}

static double overlap_in(const struct population *population, struct cohort cohort,
                         const struct factor *given, const struct factor *other)
{
    double both = 0;
    FOR_EACH (episode, &cohort)
        both += factor_covers(population, given, *episode) && factor_covers(population, other, *episode);
    return both / given->episodes;
}

/* The trait's share of the baseline. A build's or a module's own test has a narrower one. */
static double share_of(const struct population *population, const struct factor *factor)
{
    return factor->by_exposure ? factor->expected / factor->among
                               : (double)factor->trait->episodes / population->episodes.count;
}

static bool explains(struct workbench *bench, struct cohort cohort, const struct factor *cause,
                     const struct factor *follower)
{
    const struct population *population = bench->population;
    double of_cause = share_of(population, cause), of_follower = share_of(population, follower);
    const struct factor *rarer = of_cause < of_follower ? cause : follower,
                        *other = rarer == cause ? follower : cause;
    double within_rarer = overlap(bench, rarer->trait, other->trait);
    if (isnan(within_rarer))
        within_rarer = overlap_in(population, cohort, rarer, other);
    double both = within_rarer * fmin(of_cause, of_follower);
    double outside = fmin(1, (of_follower - both) / fmax(1 - of_cause, 1e-9));
    double expected = cause->episodes * both / of_cause + (double)(cohort.count - cause->episodes) * outside;
    return within_rarer > 0 &&
           binomial_tail(follower->episodes / follower->dispersion, cohort.count / follower->dispersion,
                         expected / cohort.count) > MOST_Q;
}

static bool is_kind(const struct factor *factor, enum dimension_kind kind)
{
    return factor->trait && factor->trait->dimension->kind == kind;
}

static bool only_names_the_program(const struct factor *factor)
{
    return (is_kind(factor, DIMENSION_PROGRAM) || is_kind(factor, DIMENSION_BUILD)) &&
           !factor->explains_onset;
}

static int tier(const struct factor *factor)
{
    if (only_names_the_program(factor))
        return 3;
    return factor->travels_with ? 2 : !factor->explains_onset;
}

static int by_rank(const void *first, const void *second)
{
    const struct factor *a = first, *b = second;
    if (tier(a) != tier(b))
        return COMPARE(tier(a), tier(b));
    if (a->evidence != b->evidence)
        return COMPARE(b->evidence, a->evidence);
    int order = strcmp(a->dimension, b->dimension);
    return order ? order : strcmp(a->value, b->value);
}

/* The age bands lie inside each other, and a program's libraries are another way to name it. */
static bool says_nothing_new(struct workbench *bench, struct cohort cohort, const factor_list *factors,
                             const struct factor *factor)
{
    FOR_EACH (other, factors) {
        if (other < factor && is_kind(other, DIMENSION_AGE) && is_kind(factor, DIMENSION_AGE))
            return true;
        if (is_kind(other, DIMENSION_PROGRAM) && is_kind(factor, DIMENSION_MODULE) &&
            !factor->explains_onset && explains(bench, cohort, other, factor))
            return true;
    }
    return false;
}

static const struct trait *find_cause(struct workbench *bench, struct cohort cohort,
                                      const factor_list *stronger, const struct factor *factor)
{
    if (!factor->trait || factor->explains_onset || only_names_the_program(factor))
        return NULL;
    FOR_EACH (cause, stronger)
        if (cause->trait && !cause->travels_with && explains(bench, cohort, cause, factor))
            return cause->trait;
    return NULL;
}

void rank_factors(struct workbench *bench, struct cohort cohort, factor_list *factors)
{
    factor_list ranked = {0};
    vector_sort(factors, by_rank);
    FOR_EACH (factor, factors) {
        /* A few of the places are kept for the program, which comes last. */
        size_t room = only_names_the_program(factor) ? MOST_FACTORS : MOST_FACTORS - 2;
        if (ranked.count >= room || says_nothing_new(bench, cohort, factors, factor))
            continue;
        factor->travels_with = find_cause(bench, cohort, &ranked, factor);
        *vector_add(&ranked) = *factor;
    }
    vector_sort(&ranked, by_rank);
    vector_release(factors);
    *factors = ranked;
}
