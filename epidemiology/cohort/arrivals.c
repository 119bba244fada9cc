/* What came into the fleet at an onset. */
#include "epidemiology/cohort/workbench.h"

#include <math.h>

enum { EARLY_EPISODES = 50 };

static bool covers_most(const struct population *population, struct cohort early, const struct trait *trait)
{
    size_t covered = 0;
    const struct machine *first = NULL;
    bool spread = trait->dimension->kind != DIMENSION_PLACE; /* a label of one machine is only its name */
    FOR_EACH (episode, &early) {
        if (!episode_has(population, *episode, trait))
            continue;
        first = covered++ ? first : (*episode)->machine;
        spread = spread || (*episode)->machine != first;
    }
    return spread && 5 * covered >= 3 * early.count;
}

/* Hosts that were there all along, and only now crash, did not arrive. */
static bool is_new_exposure(const struct population *population, const struct trait *trait, int64_t since)
{
    for (size_t period = 0; trait->exposure && period < period_of(population, since); period++)
        if (trait->exposure[period] > 0)
            return false;
    return true;
}

static bool has_arrived(const struct onset *onset, const struct trait *trait)
{
    for (size_t i = 0; i < onset->arrivals; i++)
        if (onset->arrived[i] == trait)
            return true;
    return false;
}

void find_arrivals(struct workbench *bench, struct cohort in_time_order, struct onset *onset)
{
    const struct population *population = bench->population;
    size_t start = episodes_before(in_time_order.items, in_time_order.count, onset->raised.since);
    size_t raised = episodes_before(in_time_order.items, in_time_order.count, onset->raised.until) - start;
    struct cohort early = {in_time_order.items + start, MIN(MAX(raised / 3, LEAST_RAISED), EARLY_EPISODES)};
    early.count = MIN(early.count, raised);
    /* The first crash comes a little after its cause: by a few mean gaps at the most. */
    double lead =
        fmin(fmax(2, 5 / onset->per_day_after) * DAY, (onset->raised.since - population->span.since) / 2.0);
    int64_t since = onset->raised.since - (int64_t)lead;
    FOR_EACH (episode, &early) {
        episode_traits(population, *episode, &bench->traits);
        FOR_EACH (trait, &bench->traits)
            if (onset->arrivals < MOST_ARRIVALS && (*trait)->dimension->kind != DIMENSION_AGE &&
                (*trait)->established >= since && !has_arrived(onset, *trait) &&
                is_new_exposure(population, *trait, since) && covers_most(population, early, *trait))
                onset->arrived[onset->arrivals++] = *trait;
    }
}
