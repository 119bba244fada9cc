/* A build's rare sites are shared among the machines that are known to run it, which are those on which it
 * has crashed. So a canary is compared with canaries, and a lone one with nothing. */
#include "epidemiology/hosts/evidence.h"

#include <math.h>

struct stratum {
    const struct population_build *build;
    const struct machine *last_machine;
    uint32_t machines;
    double load;
    int64_t sites[SITE_KINDS];
};

struct spread {
    const struct machine *last_machine;
    uint32_t machines;
};

/* The part of the machine's time that lies in the build's. */
static double part_in(const struct population *population, const struct machine *machine,
                      const struct population_build *build)
{
    if (build->seen.since > build->seen.until)
        return 1;
    struct window around = {build->seen.since - DAY, build->seen.until + DAY};
    double within = 0;
    FOR_EACH (life, &machine->lives)
        within += life_exposure(*life, window_overlap(around, population->span));
    return fmin(fmax(within / machine->exposure, 0.001), 1);
}

/* True the first time that a pass meets the stratum on this machine. */
static bool meets(struct stratum *stratum, const struct machine *machine)
{
    bool first = stratum->last_machine != machine;
    stratum->last_machine = machine;
    return first;
}

static void add_machine(const struct population *population, const struct assessment *assessment,
                        struct stratum *strata, struct spread *programs)
{
    const struct machine *machine = assessment->machine;
    FOR_EACH (episode, &machine->episodes) {
        const struct population_build *build = episode->build;
        struct stratum *stratum = &strata[build->index];
        if (!meets(stratum, machine))
            continue;
        stratum->build = build;
        stratum->machines++;
        stratum->load += assessment->least_load * part_in(population, machine, build);
        struct spread *program = build->program ? &programs[build->program->index] : NULL;
        if (program && program->last_machine != machine)
            *program = (struct spread){machine, program->machines + 1};
    }
    FOR_EACH (site, &assessment->sites)
        for (size_t kind = 0; kind < SITE_KINDS; kind++)
            strata[site->episode->build->index].sites[kind] += site->counts[kind];
}

static struct expectation expect_of(const struct population *population, const struct assessment *assessment,
                                    struct stratum *strata)
{
    struct expectation expectation = {0};
    FOR_EACH (episode, &assessment->machine->episodes) {
        struct stratum *stratum = &strata[episode->build->index];
        if (!meets(stratum, assessment->machine))
            continue;
        double part = part_in(population, assessment->machine, episode->build);
        double others = stratum->machines > 1 ? fmax(stratum->load - assessment->least_load * part, 0) : 0;
        for (size_t kind = 0; kind < SITE_KINDS; kind++) {
            expectation.sites[kind] += stratum->sites[kind] / (1 + others / (assessment->load * part));
            expectation.among[kind] += stratum->sites[kind];
        }
    }
    return expectation;
}

struct expectations expect_sites(const struct verdicts *verdicts)
{
    const struct population *population = verdicts->population;
    struct expectations result = {must_allocate(verdicts->count, sizeof *result.by_machine),
                                  .has_rival = must_allocate(population->builds, sizeof(bool))};
    GUARD(free) struct stratum *strata = must_allocate(population->builds, sizeof *strata);
    GUARD(free)
    struct spread *programs = must_allocate(population->traits.traits.count, sizeof *programs);
    FOR_EACH (assessment, verdicts)
        if (assessment->verdict != VERDICT_SUSPECT) {
            add_machine(population, assessment, strata, programs);
            result.load += assessment->least_load;
        }
    for (struct stratum *stratum = strata; stratum < strata + population->builds; stratum++) {
        const struct trait *program = stratum->build ? stratum->build->program : NULL;
        result.has_rival[stratum - strata] = program && programs[program->index].machines > stratum->machines;
        result.hardware_sites += stratum->sites[TEST_HARDWARE];
        stratum->last_machine = NULL;
    }
    FOR_EACH (assessment, verdicts)
        if (assessment->verdict != VERDICT_SUSPECT)
            result.by_machine[assessment->machine->index] = expect_of(population, assessment, strata);
    return result;
}

void expectations_release(struct expectations *expectations)
{
    free(expectations->by_machine);
    free(expectations->has_rival);
}
