/* The denominators: how much each machine, trait and moment had the chance to crash. */
#include "epidemiology/population/loader.h"

#include <math.h>

static const double NEARLY_ALL = 0.9;

double life_exposure(const struct life *life, struct window window)
{
    return life->weight * window_length(window_overlap(life->alive, window)) / HOUR;
}

static struct window period_window(const struct population *population, size_t period)
{
    double length = window_length(population->span) / PERIODS;
    return (struct window){population->span.since + (int64_t)(length * period),
                           population->span.since + (int64_t)(length * (period + 1))};
}

size_t period_of(const struct population *population, int64_t time)
{
    double part =
        window_length((struct window){population->span.since, time}) / window_length(population->span);
    return MIN((size_t)(part * PERIODS), PERIODS - 1);
}

double exposure_until(const struct population *population, int64_t time)
{
    const struct exposure_step *step = vector_floor(&population->timeline, (uint64_t)time);
    return step ? step->before + step->weight * (time - step->time) / HOUR : 0;
}

/* A host without a weight is taken for an average one. So is one that crashed while it was said to do no
 * work. */
static void fill_weights(struct population *population)
{
    double sum = 0, count = 0;
    FOR_EACH (life, &population->lives)
        if ((*life)->crashes && (*life)->weight == 0)
            (*life)->weight = NAN;
    FOR_EACH (life, &population->lives)
        if ((*life)->listed && !isnan((*life)->weight)) {
            sum += (*life)->weight;
            count++;
        }
    FOR_EACH (life, &population->lives)
        if (!(*life)->listed || isnan((*life)->weight))
            (*life)->weight = sum > 0 ? sum / count : 1;
    /* Only a crash shows that a host belongs to a part of the fleet. */
    FOR_EACH (life, &population->lives)
        if (population->extent == EXTENT_PART && !(*life)->crashes)
            (*life)->weight = 0;
}

static void measure_machines(struct population *population)
{
    FOR_EACH (each, &population->machines) {
        struct machine *machine = *each;
        FOR_EACH (life, &machine->lives)
            machine->exposure += life_exposure(*life, population->span);
        population->exposure += machine->exposure;
    }
    /* Whatever the inventory says, a machine that crashed was running something. */
    double least = population->exposure > 0 ? population->exposure / population->machines.count / 1000 : 1;
    FOR_EACH (each, &population->machines)
        if ((*each)->episodes.count && (*each)->exposure < least) {
            population->exposure += least - (*each)->exposure;
            (*each)->exposure = least;
        }
}

/* Kubernetes lists no CPU models, but crashes tell them. They are as good as the inventory's once nearly all
 * of the exposure has crashed, and better than the other crashes as a baseline. */
static void adopt_cpu_models(struct population *population)
{
    FOR_EACH (life, &population->lives)
        if ((*life)->cpu_model)
            return;
    GUARD(free) struct trait **models = must_allocate(population->lives.count, sizeof *models);
    double all = 0, told = 0;
    FOR_EACH (episode, &population->episodes)
        if (episode->life && episode->own->cpu_model)
            models[episode->life->index] = episode->own->cpu_model;
    FOR_EACH (life, &population->lives) {
        double exposure = (*life)->listed ? life_exposure(*life, population->span) : 0;
        all += exposure;
        told += models[(*life)->index] ? exposure : 0;
    }
    FOR_EACH (each, &population->lives) {
        struct life *life = *each;
        struct trait *model = models[life->index];
        life->cpu_model = model ? model->value : NULL;
        if (!model || !life->listed || told < NEARLY_ALL * all)
            continue;
        life->traits = trait_set_with(&population->traits, &life->traits, model);
        FOR_EACH (earlier, &life->earlier)
            earlier->traits = trait_set_with(&population->traits, &earlier->traits, model);
    }
}

static void credit(struct population *population, struct trait *trait, size_t period, double exposure)
{
    if (!trait->exposure)
        trait->exposure = arena_allocate(&population->arena, PERIODS, sizeof *trait->exposure);
    trait->exposure[period] += (float)exposure;
}

static void credit_all(struct population *population, const struct trait_set *traits, size_t period,
                       double exposure)
{
    FOR_EACH (trait, traits) {
        (*trait)->dimension->by_exposure = true;
        credit(population, *trait, period, exposure);
    }
}

static void measure_period(struct population *population, const struct life *life, size_t period,
                           struct window window)
{
    double exposure = life_exposure(life, window);
    population->period_exposure[period] += exposure;
    struct window rest = window;
    FOR_EACH (earlier, &life->earlier) {
        struct window before = {rest.since, MIN(rest.until, earlier->until)};
        credit_all(population, &earlier->traits, period, life_exposure(life, before));
        rest.since = MAX(rest.since, earlier->until);
    }
    credit_all(population, &life->traits, period, life->earlier.count ? life_exposure(life, rest) : exposure);
    for (size_t band = 0; life->age_known && band < AGE_BANDS; band++) {
        struct window young = {0, life->alive.since + AGE_LIMITS[band]};
        credit(population, population->traits.age[band], period,
               life_exposure(life, window_overlap(window, young)));
    }
}

static void measure_traits(struct population *population)
{
    struct window windows[PERIODS];
    for (size_t period = 0; period < PERIODS; period++)
        windows[period] = period_window(population, period);
    traits_add_age_bands(&population->traits);
    credit_all(population, &(struct trait_set){population->traits.age, AGE_BANDS}, 0, 0);
    FOR_EACH (life, &population->lives)
        for (size_t period = 0; (*life)->listed && period < PERIODS; period++)
            measure_period(population, *life, period, windows[period]);
}

static void make_timeline(struct population *population)
{
    FOR_EACH (life, &population->lives) {
        struct window alive = window_overlap((*life)->alive, population->span);
        if ((*life)->listed && window_length(alive) > 0) {
            *vector_add(&population->timeline) = (struct exposure_step){alive.since, (*life)->weight};
            *vector_add(&population->timeline) = (struct exposure_step){alive.until, -(*life)->weight};
        }
    }
    vector_sort(&population->timeline, by_leading_key);
    for (size_t i = 1; i < population->timeline.count; i++) {
        struct exposure_step *step = &population->timeline.items[i], *previous = step - 1;
        step->weight += previous->weight;
        step->before = previous->before + fmax(previous->weight, 0) * (step->time - previous->time) / HOUR;
    }
    /* Of the steps at one time, only the last is ever looked up. */
    size_t passed = 0, steps = population->timeline.count;
    vector_keep(step, &population->timeline, ++passed == steps || step[1].time != step->time);
}

void measure_exposure(struct population *population)
{
    fill_weights(population);
    measure_machines(population);
    adopt_cpu_models(population);
    population->by_inventory = population->extent != EXTENT_PART && population->listed &&
                               2 * population->listed >= population->placed;
    if (!population->by_inventory)
        return;
    measure_traits(population);
    make_timeline(population);
}
