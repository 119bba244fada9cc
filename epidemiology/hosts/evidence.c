#include "epidemiology/hosts/evidence.h"

#include "epidemiology/population/order.h"

#include <math.h>

/* The spread of hosts' loads is a gamma distribution whose shape is estimated within these bounds. */
static const double LEAST_SHAPE = 0.5, MOST_SHAPE = 4, SHAPE_WITHOUT_DATA = 2;
/* Even among hosts with the same common crashes, rare ones differ this much. */
static const double RESIDUAL_SHAPE = 4;
/* A host that never crashes may be running other things, not nothing. */
static const double LEAST_LOAD = 0.25;
enum { ENOUGH_FOR_SHAPE = 30, MOST_RECURRENCES = 2 };

bool is_rare(const struct population *population, const struct episode *episode)
{
    const struct crash_type *type = episode->type;
    if (type->mechanism == MECHANISM_MACHINE_CHECK || type->mechanism == MECHANISM_ENVIRONMENT)
        return type->mechanism == MECHANISM_MACHINE_CHECK;
    /* Faults strike hot code, so in a large fleet a few bad machines share sites. */
    uint32_t digits = population->machine_digits;
    uint32_t most = type->mechanism == MECHANISM_HARDWARE ? digits : MIN(digits, 2);
    return type->group[BY_SITE]->machines <= most && type->group[BY_CLUSTER]->machines <= most;
}

static int by_site_then_time(const void *first, const void *second)
{
    const struct episode *a = *(const struct episode *const *)first,
                         *b = *(const struct episode *const *)second;
    uint32_t site_a = a->type->group[BY_SITE]->index, site_b = b->type->group[BY_SITE]->index;
    return site_a != site_b ? COMPARE(site_a, site_b) : COMPARE(a->time, b->time);
}

static int by_site_time(const void *a, const void *b)
{
    return COMPARE(((const struct rare_site *)a)->episode->time,
                   ((const struct rare_site *)b)->episode->time);
}

/* A crash loop may die at another site each time. Of the machine's rare episodes that follow each other
 * closely, only the first stands apart. */
static void find_sites_apart(const struct population *population, struct assessment *assessment)
{
    GUARD(vector_release) VECTOR(const struct episode *) rare = {0};
    FOR_EACH (episode, &assessment->machine->episodes)
        if (!episode->before_mark && is_rare(population, episode))
            *vector_add(&rare) = episode;
    sort_by_time(rare.items, rare.count);
    int64_t busy_until = NO_TIME;
    size_t passed = 0;
    FOR_EACH (site, &assessment->sites) {
        for (; passed < rare.count && rare.items[passed]->time < site->episode->time; passed++)
            busy_until = MAX(busy_until, rare.items[passed]->last + EPISODE_GAP);
        site->apart = site->episode->time >= busy_until;
        busy_until = MAX(busy_until, site->episode->last + EPISODE_GAP);
    }
}

/* Decides what each of a machine's sites counts toward. */
static void weigh_sites(struct assessment *assessment)
{
    int64_t check_until = NO_TIME;
    FOR_EACH (site, &assessment->sites) {
        enum mechanism mechanism = site->episode->type->mechanism;
        /* One poisoned page kills every process that touches it. */
        bool new_check = mechanism == MECHANISM_MACHINE_CHECK && site->episode->time >= check_until;
        if (mechanism == MECHANISM_MACHINE_CHECK)
            check_until = site->episode->last + EPISODE_GAP;
        site->counts[TEST_HARDWARE] = mechanism == MECHANISM_HARDWARE || new_check;
        site->counts[TEST_CORRUPTION] =
            mechanism >= MECHANISM_CORRUPTION && site->apart && site->episodes <= MOST_RECURRENCES;
        site->counts[TEST_ANY] = true;
    }
}

/* Takes episodes that are all at one site, and returns how many of them are common. */
static uint32_t add_site(struct verdicts *verdicts, const struct episode *const *episodes, size_t count)
{
    const struct episode *first = episodes[0];
    if (first->type->mechanism == MECHANISM_ENVIRONMENT)
        return 0;
    if (!is_rare(verdicts->population, first))
        return first->type->mechanism < MECHANISM_HARDWARE ? (uint32_t)count : 0;
    /* The hardware's own report is evidence each time, wherever it lands. */
    size_t reports = first->type->mechanism == MECHANISM_MACHINE_CHECK ? count : 1;
    for (size_t i = 0; i < reports; i++)
        *vector_add(&verdicts->sites) = (struct rare_site){episodes[i], (uint32_t)(count / reports)};
    return 0;
}

static void gather_machine(struct verdicts *verdicts, struct assessment *assessment)
{
    GUARD(vector_release) VECTOR(const struct episode *) episodes = {0};
    FOR_EACH (episode, &assessment->machine->episodes)
        if (!episode->before_mark)
            *vector_add(&episodes) = episode;
    vector_sort(&episodes, by_site_then_time);

    size_t first_site = verdicts->sites.count;
    uint32_t commonest = 0;
    for (size_t start = 0, end = 0; start < episodes.count; start = end) {
        const struct population_group *site = episodes.items[start]->type->group[BY_SITE];
        while (end < episodes.count && episodes.items[end]->type->group[BY_SITE] == site)
            end++;
        uint32_t common = add_site(verdicts, episodes.items + start, end - start);
        assessment->common += common;
        commonest = MAX(commonest, common);
    }
    uint32_t rest = assessment->common - commonest;
    assessment->common_capped = rest + MIN(commonest, 2 * rest + 3);
    assessment->sites.count = verdicts->sites.count - first_site;
}

static double exposure_since_mark(const struct population *population, const struct machine *machine)
{
    if (!machine->mark)
        return machine->exposure;
    struct window fresh = window_overlap(population->span, (struct window){machine->mark->time, INT64_MAX});
    double exposure = 0;
    FOR_EACH (life, &machine->lives)
        exposure += life_exposure(*life, fresh);
    return fmax(exposure, machine->exposure / 1000);
}

/* By the method of moments, with weights that keep one very large host from deciding. */
static double estimate_shape(const struct verdicts *verdicts, double rate, double episodes)
{
    double excess = 0, weights = 0;
    FOR_EACH (assessment, verdicts) {
        double expected = rate * assessment->load, seen = assessment->common_capped;
        excess += ((seen - expected) * (seen - expected) - seen) / ((1 + expected) * (1 + expected));
        weights += expected * expected / ((1 + expected) * (1 + expected));
    }
    double most = episodes < ENOUGH_FOR_SHAPE ? SHAPE_WITHOUT_DATA : MOST_SHAPE;
    return excess > weights / most ? fmax(weights / excess, LEAST_SHAPE) : most;
}

/* Hosts differ in load more than any inventory says, and their common crashes show by how much. A machine is
 * judged at the highest load that they support, beside others at the lowest. */
static void estimate_loads(struct verdicts *verdicts)
{
    double exposure = 0, common = 0, capped = 0;
    FOR_EACH (assessment, verdicts) {
        exposure += assessment->load = exposure_since_mark(verdicts->population, assessment->machine);
        common += assessment->common;
        capped += assessment->common_capped;
    }
    double shape = exposure > 0 ? estimate_shape(verdicts, capped / exposure, capped) : 1;
    FOR_EACH (assessment, verdicts) {
        double share = exposure > 0 ? assessment->load / exposure : 0;
        double likely = (shape + assessment->common_capped) / (shape + share * capped);
        double if_unusual = (LEAST_SHAPE + assessment->common) / (LEAST_SHAPE + share * common);
        assessment->least_load = assessment->load * likely;
        assessment->load *= fmax(fmax(likely, if_unusual), LEAST_LOAD);
        assessment->shape = 1 / (1 / (shape + assessment->common_capped) + 1 / RESIDUAL_SHAPE);
    }
}

void gather_evidence(struct verdicts *verdicts)
{
    FOR_EACH (assessment, verdicts)
        gather_machine(verdicts, assessment);
    struct rare_site *next = verdicts->sites.items;
    FOR_EACH (assessment, verdicts) {
        if (!assessment->sites.count)
            continue;
        assessment->sites.items = next;
        next += assessment->sites.count;
        vector_sort(&assessment->sites, by_site_time);
        find_sites_apart(verdicts->population, assessment);
        weigh_sites(assessment);
    }
    estimate_loads(verdicts);
}
