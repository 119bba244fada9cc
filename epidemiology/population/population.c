/* Folds crashes into episodes, and finds their span and their traits. */
#include "base/system/large.h"
#include "base/system/parallel.h"
#include "epidemiology/population/loader.h"
#include "epidemiology/population/order.h"

/* A trait is established once this part of its episodes has passed, so that a trial run does not date it. */
static const double TRIAL_SHARE = 0.02;
enum { LEAST_FOR_STRAYS = 50 };
/* No fleet is silent for this long, but a clock that was never set says 1970. */
#define GAP_OF_A_WRONG_CLOCK (3650 * DAY)

static bool continues(const struct episode *episode, const struct episode *crash)
{
    return (crash->life || crash->ci_job) && same_kind(episode, crash) &&
           crash->time <= episode->last + EPISODE_GAP;
}

static void fold_crash_loops(episode_list *episodes)
{
    size_t kept = 0;
    FOR_EACH (crash, episodes) {
        struct episode *last = kept ? &episodes->items[kept - 1] : NULL;
        if (last && continues(last, crash)) {
            last->last = crash->time;
            last->crashes++;
        } else {
            episodes->items[kept++] = *crash;
        }
    }
    episodes->count = kept;
}

static void widen(struct window *window, const struct episode *episode)
{
    window->since = MIN(window->since, episode->time);
    window->until = MAX(window->until, episode->last + 1);
}

static void count_episode(struct population *population, struct episode *episode)
{
    population->crash_count += episode->crashes;
    episode->own->build->crashes += episode->crashes;
    population->in_ci += episode->ci_job ? episode->crashes : 0;
    if (episode->time != NO_TIME) {
        *vector_add(&population->by_time) = episode;
        widen(&episode->own->build->seen, episode);
    }
    for (size_t grouping = 0; grouping < GROUPINGS && episode->type->group[grouping]; grouping++) {
        struct population_group *group = episode->type->group[grouping];
        group->crashes += episode->crashes;
        /* The crashes without a host come first. */
        group->machines += group->last_machine != episode->machine;
        group->last_machine = episode->machine;
    }
    if (!episode->life)
        return;
    population->placed += episode->crashes;
    population->listed += episode->life->listed ? episode->crashes : 0;
    episode->life->crashes += episode->crashes;
    if (!episode->machine->episodes.count++)
        episode->machine->episodes.items = episode;
    if (episode->machine == episode->life->machine && !episode->life->episodes.count++)
        episode->life->episodes.items = episode;
}

/* A wrong clock may date a few crashes in the future, where they would make every rate seem to have fallen.
 * They still count, but not in time order. */
static void drop_future_strays(struct population *population)
{
    const struct episode **episodes = population->by_time.items;
    int64_t tomorrow = time_now() + DAY;
    for (size_t i = population->by_time.count / 2 + 1; i < population->by_time.count; i++)
        if (episodes[i]->time > tomorrow && episodes[i]->time - episodes[i - 1]->time > DAY)
            population->by_time.count = i;
}

/* A stray old core, or a wrong clock, does not show that crashes were being collected ever since. */
static void skip_old_strays(struct population *population)
{
    size_t count = population->by_time.count, few = count < LEAST_FOR_STRAYS ? 0 : MAX(count / 100, 1);
    for (size_t i = 1; 2 * i < count; i++) {
        int64_t time = population->by_time.items[i]->time,
                gap = time - population->by_time.items[i - 1]->time;
        if (gap > GAP_OF_A_WRONG_CLOCK || (i <= few && gap > population->span.until - time))
            population->span.since = time;
    }
}

static void count_episodes(struct population *population)
{
    for (size_t left = population->machines.count; left; left /= 10)
        population->machine_digits++;
    size_t count = population->episodes.count;
    population->by_time.items = must_allocate_large(count, sizeof(struct episode *));
    population->by_time.capacity = count;
    FOR_EACH (episode, &population->episodes)
        count_episode(population, episode);
    sort_by_time(population->by_time.items, population->by_time.count);
}

static void find_span(struct population *population)
{
    drop_future_strays(population);
    size_t count = population->by_time.count;
    population->latest = count ? population->by_time.items[count - 1]->time : NO_TIME;
    population->span = count ? EMPTY_WINDOW : (struct window){time_now(), 0};
    FOR_EACH (episode, &population->episodes)
        if (episode_is_dated(population, episode))
            widen(&population->span, episode);
    skip_old_strays(population);
    population->span.until = MAX(population->span.until, population->span.since + HOUR);
}

/* A cluster that one machine has to itself says nothing of where the fleet does its work, nor does CI. But in
 * a fleet that has little else, it will have to do. */
static void choose_controls(struct population *population)
{
    size_t shared = 0;
    FOR_EACH (episode, &population->episodes)
        shared += episode->control = episode->type->group[BY_CLUSTER]->machines != 1 && !episode->ci_job;
    if (2 * shared < population->episodes.count)
        FOR_EACH (episode, &population->episodes)
            episode->control = true;
}

void population_count_traits(struct population *population)
{
    GUARD(vector_release) trait_list traits = {0};
    FOR_EACH (episode, &population->episodes) {
        episode_traits(population, episode, &traits);
        FOR_EACH (trait, &traits) {
            (*trait)->episodes++;
            (*trait)->controls += episode->control;
            (*trait)->dimension->controls += episode->control;
        }
    }
    GUARD(free) uint32_t *passed = must_allocate(population->traits.traits.count, sizeof *passed);
    FOR_EACH (episode, &population->by_time) {
        prefetch_ahead(episode, population->by_time.items + population->by_time.count);
        episode_traits(population, *episode, &traits);
        FOR_EACH (trait, &traits)
            if (passed[(*trait)->index]++ <= TRIAL_SHARE * (*trait)->episodes)
                (*trait)->established = (*episode)->time;
    }
}

/* A dimension that the inventory has is taken from there. One value alone tells nothing, but of a program. */
static inline bool is_own(const struct trait *trait)
{
    if (!trait || trait->dimension->by_exposure)
        return false;
    return trait->dimension->values != 1 || trait->dimension->kind == DIMENSION_PROGRAM;
}

static const struct trait *value_in(const struct trait_set *set, const struct dimension *dimension)
{
    FOR_EACH (trait, set)
        if ((*trait)->dimension == dimension)
            return *trait;
    return NULL;
}

static bool is_younger(const struct episode *episode, size_t band)
{
    const struct life *life = episode->life;
    return life && life->age_known && episode->time != NO_TIME &&
           episode->time < life->alive.since + AGE_LIMITS[band];
}

void episode_traits(const struct population *population, const struct episode *episode, trait_list *traits)
{
    enum { SINGLE_TRAITS = AGE_BANDS + 3 };
    struct trait_set listed =
        episode->life ? *traits_at(episode->life, episode->time) : (struct trait_set){0};
    size_t most = listed.count + SINGLE_TRAITS + episode->own->labels->count + episode->own->modules->count;
    if (!traits->items || traits->capacity < most) {
        traits->capacity = most;
        traits->items = must_resize(traits->items, most, sizeof *traits->items);
    }
    struct trait **next = traits->items;
    FOR_EACH (trait, &listed)
        *next++ = *trait;
    for (size_t band = 0; band < AGE_BANDS; band++)
        if (population->traits.age[band] && is_younger(episode, band))
            *next++ = population->traits.age[band];
    if (is_own(episode->own->cpu_model) && !value_in(&listed, episode->own->cpu_model->dimension))
        *next++ = episode->own->cpu_model;
    if (is_own(episode->own->build->program))
        *next++ = episode->own->build->program;
    if (is_own(episode->own->build->id))
        *next++ = episode->own->build->id;
    FOR_EACH (trait, episode->own->labels)
        if (is_own(*trait) && !value_in(&listed, (*trait)->dimension))
            *next++ = *trait;
    FOR_EACH (trait, episode->own->modules)
        if (is_own(*trait))
            *next++ = *trait;
    traits->count = (size_t)(next - traits->items);
}

bool episode_has(const struct population *population, const struct episode *episode,
                 const struct trait *trait)
{
    const struct dimension *dimension = trait->dimension;
    for (size_t band = 0; band < AGE_BANDS; band++)
        if (trait == population->traits.age[band])
            return is_younger(episode, band);
    const struct trait *listed =
        episode->life ? value_in(traits_at(episode->life, episode->time), dimension) : NULL;
    if (listed || dimension->by_exposure)
        return listed == trait;
    return trait == episode->own->cpu_model || trait == episode->own->build->program ||
           trait == episode->own->build->id ||
           trait ==
               value_in(dimension->kind == DIMENSION_MODULE ? episode->own->modules : episode->own->labels,
                        dimension);
}

struct loading {
    struct loader *loader;
    const struct population_options *options;
    struct error *error;
    bool done;
};

static void load_crashes_or_types(void *context, size_t job, UNUSED size_t thread)
{
    struct loading *loading = context;
    if (job == 0)
        loading->done = load_inventory(loading->loader, loading->error) &&
                        load_crashes(loading->loader, loading->options, loading->error);
    else
        find_types(loading->loader->population, loading->options);
}

struct population *population_load(struct store *store, const struct population_options *options,
                                   struct error *error)
{
    GUARD(population_free) struct population *population = NEW(struct population);
    GUARD(loader_release) struct loader loader = {store, population};
    size_t count = options->members->count;
    population->episodes = (episode_list){must_allocate_large(count, sizeof(struct episode)), count, count};
    struct loading loading = {&loader, options, error};
    parallel_for(2, load_crashes_or_types, &loading);
    if (!loading.done || !load_reports(&loader, options->window, error) || !load_machines(&loader, error))
        return NULL;
    place_reports(&loader);
    population->extent = options->extent;
    return TAKE(population);
}

void population_prepare(struct population *population)
{
    sort_by_machine(&population->episodes, population->machines.count);
    fold_crash_loops(&population->episodes);
    count_episodes(population);
    find_span(population);
    measure_exposure(population);
    choose_controls(population);
}

void population_free(struct population *population)
{
    if (!population)
        return;
    FOR_EACH (machine, &population->machines)
        vector_release(&(*machine)->lives);
    FOR_EACH (life, &population->lives)
        vector_release(&(*life)->earlier);
    for (size_t grouping = 0; grouping < GROUPINGS; grouping++)
        vector_release(&population->groups[grouping]);
    vector_release(&population->episodes);
    vector_release(&population->by_time);
    vector_release(&population->builds);
    vector_release(&population->lives);
    vector_release(&population->machines);
    vector_release(&population->timeline);
    trait_table_release(&population->traits);
    arena_release(&population->texts);
    arena_release(&population->type_arena);
    arena_release(&population->arena);
    free(population);
}
