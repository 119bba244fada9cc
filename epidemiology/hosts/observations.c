/* Puts each machine's episodes in time order, and shares the chance of a false accusal among the machines. */
#include "epidemiology/hosts/model.h"

#include "base/buffer.h"
#include "base/system/large.h"
#include "epidemiology/keyed.h"

#include <math.h>

/* A fault is taken to multiply a machine's rate of crashes by this. */
static const double RATE_STEP = 4;
/* Any site may come back on a host this often. */
static const double LEAST_SITE_SHARE = 0.02;
/* About half of what is shared by rank goes to this many machines. */
static const double LEADING_MACHINES = 50;
/* A machine whose excess is greater stands out by the number of its crashes. */
static const double NOTABLE_EXCESS = 2;
/* A hardware mechanism seldom comes back at all. */
static const double RECURRING_HARDWARE_EXCESS = 8;

/* What observe needs from one machine to the next. */
struct observer {
    keyed_list order;
    const struct machine **last_with; /* by a site's index: the last machine that had it */
    struct observation **first_on;    /* by a life's index; NULL between machines */
};

static void observer_release_guard(struct observer *observer)
{
    vector_release(&observer->order);
    free(observer->last_with);
    free(observer->first_on);
}

static struct observation observation_of(const struct episode *episode)
{
    const struct crash_type *type = episode->type;
    return (struct observation){
        episode,
        .site = type->group[BY_SITE]->index,
        .cluster = type->group[BY_CLUSTER]->index,
        .build = episode->own->build->index,
        .program = episode->own->build->program ? episode->own->build->program->ordinal : 0,
        .cpu = episode->cpu,
        .mechanism = (uint8_t)type->mechanism,
    };
}

static void observe(struct model *model, struct candidate *candidate, struct observer *observer)
{
    const struct machine *machine = candidate->assessment->machine;
    keyed_list *order = &observer->order;
    keyed_reset(order, machine->episodes.count);
    order->count = 0;
    FOR_EACH (episode, &machine->episodes) {
        enum mechanism mechanism = episode->type->mechanism;
        bool tells = mechanism != MECHANISM_ENVIRONMENT && mechanism != MECHANISM_MACHINE_CHECK;
        if (tells && !episode->before_repair)
            order->items[order->count++] = (struct keyed){key_of_time(episode->time), episode};
    }
    keyed_sort(order);
    struct observations *own = &candidate->observations;
    own->items = model->observations.items + model->observations.count;
    FOR_EACH (each, order)
        own->items[own->count++] = observation_of(each->item);
    model->observations.count += own->count;
    FOR_EACH (observation, own) {
        const struct machine **last = &observer->last_with[observation->site];
        observation->first_at_site = *last != machine;
        *last = machine;
    }
}

/* A physical host may have had thousands of guests, too many for each to search all of its observations. */
static void find_stays(struct model *model, struct candidate *candidate, struct observer *observer)
{
    const struct machine *machine = candidate->assessment->machine;
    for (size_t i = candidate->observations.count; i--;) {
        struct observation *observation = &candidate->observations.items[i];
        struct observation **first = &observer->first_on[observation->episode->life->index];
        observation->to_next = *first ? (uint32_t)(*first - observation) : 0;
        *first = observation;
    }
    candidate->stays.items = arena_allocate(&model->arena, machine->lives.count, sizeof(struct stay));
    FOR_EACH (life, &machine->lives) {
        struct observation *first = TAKE(observer->first_on[(*life)->index]);
        if (first)
            candidate->stays.items[candidate->stays.count++] = (struct stay){*life, first};
    }
}

/* `indexes` has the places that were seen so far. */
static uint32_t place_of(struct model *model, struct map *indexes, const struct trait_set *traits)
{
    static const char *const KEYS[] = {
        "region", "location", "datacenter", "dc",  "site", "zone", "availability_zone",
        "az",     "cluster",  "cell",       "row", "rack", NULL};
    GUARD(buffer_release) struct buffer place = {.limit = MIB};
    for (const char *const *key = KEYS; *key; key++) {
        const char *value = trait_set_value(traits, *key);
        if (value)
            buffer_add_item(&place, ", ", "%s %s", *key, value);
    }
    if (!place.size)
        return 0;
    struct map_entry *entry = map_add(indexes, buffer_text(&place), place.size);
    if (!entry->value) {
        entry->value = arena_allocate(&indexes->keys, 1, sizeof(uint32_t));
        *(uint32_t *)entry->value = (uint32_t)model->places.count;
        *vector_add(&model->places) = arena_copy(&model->verdicts->arena, entry->key);
    }
    return *(uint32_t *)entry->value;
}

static void locate(struct model *model, struct map *places, struct candidate *candidate)
{
    if (!candidate->observations.count)
        return;
    const struct episode *first = candidate->observations.items->episode;
    candidate->place = place_of(model, places, &first->life->traits);
    if (!candidate->place)
        candidate->place = place_of(model, places, first->own->labels);
    candidate->cpu_model = first->own->cpu_model ? first->own->cpu_model->ordinal : 0;
}

/* The logarithm of how much likelier the times of a machine's episodes are if their rate once stepped up. */
static double step_excess(const struct model *model, const struct candidate *candidate)
{
    struct window alive = EMPTY_WINDOW;
    FOR_EACH (life, &candidate->assessment->machine->lives)
        alive =
            (struct window){MIN(alive.since, (*life)->alive.since), MAX(alive.until, (*life)->alive.until)};
    alive = window_overlap(alive, model->population->span);
    double length = window_length(alive), left_before = 1, ratio = 0;
    if (length == 0)
        return 0;
    double episodes = (double)candidate->observations.count, later = episodes;
    FOR_EACH (observation, &candidate->observations) {
        double left =
            fmin(window_length((struct window){observation->episode->time, alive.until}) / length, 1);
        double evidence = later * log(RATE_STEP) - episodes * log1p((RATE_STEP - 1) * left);
        ratio += (left_before - left) * exp(fmin(evidence, 100));
        left_before = left;
        later--;
    }
    return log(ratio + 1e-9);
}

/* The same for its episodes at the site at which it has most beyond the fleet's share. `counts` is zero. */
static double site_excess(const struct model *model, const struct candidate *candidate, uint32_t *counts)
{
    double episodes = (double)candidate->observations.count, most = 0;
    FOR_EACH (observation, &candidate->observations)
        counts[observation->site]++;
    FOR_EACH (observation, &candidate->observations) {
        uint32_t count = counts[observation->site];
        counts[observation->site] = 0;
        if (count > 1 && mechanism_is_hardware(observation->mechanism))
            most = fmax(most, RECURRING_HARDWARE_EXCESS);
        if (count < LEAST_AT_ONE_SITE)
            continue;
        /* Any first episode is at some site, so only those that follow it count. */
        double crashes = observation->episode->type->group[BY_SITE]->crashes;
        double share = fmax(crashes / (double)model->population->crash_count, LEAST_SITE_SHARE);
        most = fmax(most, binomial_evidence(count - 1, episodes - 1, share) - log(episodes));
    }
    return most;
}

struct ranked_candidate {
    double excess;
    struct candidate *candidate;
};

static int by_excess(const void *first, const void *second)
{
    const struct ranked_candidate *a = first, *b = second;
    return a->excess != b->excess ? COMPARE(b->excess, a->excess) : COMPARE(a->candidate, b->candidate);
}

typedef VECTOR(struct ranked_candidate) candidate_ranking;

/* Shares out a third of the priors, most of it to the machines with the greatest excess. */
static void share_by_rank(candidate_ranking *ranking)
{
    vector_sort(ranking, by_excess);
    double total = 1 / LEADING_MACHINES - 1 / (LEADING_MACHINES + (double)ranking->count);
    FOR_EACH (ranked, ranking) {
        double place = LEADING_MACHINES + (double)(ranked - ranking->items);
        ranked->candidate->prior += 1 / (place * (place + 1)) / total / 3;
        ranked->candidate->crashes_more |= ranked->excess > NOTABLE_EXCESS;
    }
}

/* A third is shared by hosts, a third by crashing more than before, and a third by that and by crashing again
 * and again at one site. Those accuse none, since a poisoned shard does both: the priors add up to 1 whatever
 * the counts. */
static void share_priors(struct model *model)
{
    GUARD(free) uint32_t *counts = must_allocate(model->population->groups[BY_SITE].count, sizeof *counts);
    GUARD(vector_release) candidate_ranking by_step = {0};
    GUARD(vector_release) candidate_ranking by_site = {0};
    double hosts = 0;
    FOR_EACH (candidate, model)
        hosts += (double)candidate->assessment->machine->lives.count;
    FOR_EACH (candidate, model) {
        double step = step_excess(model, candidate), site = site_excess(model, candidate, counts);
        candidate->prior = (double)candidate->assessment->machine->lives.count / hosts / 3;
        *vector_add(&by_step) = (struct ranked_candidate){step, candidate};
        *vector_add(&by_site) = (struct ranked_candidate){site + step, candidate};
    }
    share_by_rank(&by_step);
    share_by_rank(&by_site);
}

struct model model_of(struct verdicts *verdicts)
{
    const struct population *population = verdicts->population;
    size_t sites = population->groups[BY_SITE].count;
    struct model model = {
        verdicts,
        population,
        must_allocate(verdicts->count, sizeof *model.items),
        verdicts->count,
        {must_allocate_large(population->episodes.count, sizeof *model.observations.items)},
        .programs = values_named(&population->traits, "program") + 1,
        .cpu_models = values_named(&population->traits, "cpu_model") + 1,
        .set_aside_with = must_allocate(sites, sizeof *model.set_aside_with),
    };
    GUARD(observer_release)
    struct observer observer = {
        .last_with = must_allocate(sites, sizeof(struct machine *)),
        .first_on = must_allocate(population->lives.count, sizeof(struct observation *)),
    };
    GUARD(map_release) struct map places = {0};
    *vector_add(&model.places) = "";
    FOR_EACH (candidate, &model) {
        candidate->assessment = &verdicts->items[candidate - model.items];
        observe(&model, candidate, &observer);
        find_stays(&model, candidate, &observer);
        locate(&model, &places, candidate);
    }
    share_priors(&model);
    return model;
}

void model_release(struct model *model)
{
    free(model->items);
    free(model->observations.items);
    free(model->set_aside_with);
    arena_release(&model->arena);
    vector_release(&model->places);
}
