#include "epidemiology/hosts/evidence.h"

#include "epidemiology/statistics.h"

#include <math.h>

const double FALSE_ACCUSAL[TESTS] = {[TEST_HARDWARE] = 0.005,
                                     [TEST_CORRUPTION] = 0.001,
                                     [TEST_CPU] = 0.002,
                                     [TEST_SUCCESSION] = 0.002,
                                     /* No part of the 1%: a machine that takes this test is not healthy. */
                                     [TEST_REPORTED] = 0.01};

/* Ordinary bugs favour some hosts more than their common crashes show. */
static const double CORRUPTION_SHAPE = 2;
/* Every other fleet has a healthy host with such a hint. */
static const double HINT_P = 0.5;
enum { LEAST_SITES = 3, LEAST_MACHINES = 3, LEAST_EPISODES = 20, MOST_ROUNDS = 4 };
/* Healthy memory has a corrected error now and then. */
enum { MANY_CORRECTED_IN_A_DAY = 100, OCCASIONS_OF_A_FAULT = 2 };

static struct test_result count_sites(const struct assessment *assessment, enum test kind)
{
    struct test_result result = {.p = 1, .since = NO_TIME};
    FOR_EACH (site, &assessment->sites)
        if (site->counts[kind] && !result.sites++)
            result.since = site->episode->time;
    return result;
}

static struct test_result test_sites(const struct verdicts *verdicts, const struct assessment *assessment,
                                     const struct expectation *expectation, enum test kind)
{
    struct test_result result = count_sites(assessment, kind);
    double shape = kind == TEST_HARDWARE ? assessment->shape : fmin(assessment->shape, CORRUPTION_SHAPE);
    int64_t among = expectation->among[kind];
    result.expected = expectation->sites[kind];
    if (result.sites)
        result.p = verdicts->count * beta_binomial_tail(result.sites, among, result.expected / among, shape);
    return result;
}

/* How many of the machine's hardware sites one build of its own could account for. */
static uint32_t most_in_one_build(const struct assessment *assessment, const bool *has_rival)
{
    GUARD(map_release) struct map counts = {0};
    uintptr_t most = 0;
    FOR_EACH (site, &assessment->sites) {
        const struct population_build *build = site->episode->build;
        if (site->counts[TEST_HARDWARE] && site->episode->type->mechanism == MECHANISM_HARDWARE &&
            has_rival[build->index]) {
            struct map_entry *entry = map_add(&counts, &build->index, sizeof build->index);
            entry->value = (void *)((uintptr_t)entry->value + 1); // NOLINT(performance-no-int-to-ptr)
            most = MAX(most, (uintptr_t)entry->value);
        }
    }
    return (uint32_t)most;
}

/* Software seldom causes these mechanisms, so they are also set against the whole fleet, hosts that never
 * crashed included; but for those that a single build could explain. */
static void test_against_fleet(const struct verdicts *verdicts, const struct expectations *fleet,
                               struct assessment *assessment)
{
    struct test_result *result = &assessment->tests[TEST_HARDWARE];
    if (!result->sites)
        return;
    double share = assessment->load / (assessment->load + fmax(fleet->load - assessment->least_load, 0));
    uint32_t doubtful = most_in_one_build(assessment, fleet->has_rival);
    double p =
        verdicts->count * beta_binomial_tail(result->sites - doubtful, fleet->hardware_sites - doubtful,
                                             share, assessment->shape);
    assessment->own_build = doubtful == result->sites &&
                            result->expected > 10 * share * fleet->hardware_sites &&
                            4 * result->expected >= result->sites;
    if (p < result->p) {
        result->p = p;
        result->expected = share * fleet->hardware_sites;
    }
}

static bool has_machine_check(const struct assessment *assessment)
{
    FOR_EACH (site, &assessment->sites)
        if (site->episode->type->mechanism == MECHANISM_MACHINE_CHECK)
            return true;
    return false;
}

bool has_reported(const struct machine *machine)
{
    return machine->reports &&
           (machine->reports->occasions || machine->reports->in_worst_day >= MANY_CORRECTED_IN_A_DAY);
}

bool has_reported_a_fault(const struct machine *machine)
{
    return machine->reports && machine->reports->occasions >= OCCASIONS_OF_A_FAULT;
}

/* The hardware has singled the machine out, so its crashes need not stand out from a whole fleet's. */
static void test_reported(const struct verdicts *verdicts, struct assessment *assessment)
{
    const struct test_result *hardware = &assessment->tests[TEST_HARDWARE],
                             *any = &assessment->tests[TEST_CORRUPTION];
    struct test_result *result = &assessment->tests[TEST_REPORTED];
    if (!has_reported(assessment->machine))
        return;
    *result = hardware->sites && (!any->sites || hardware->p <= any->p) ? *hardware : *any;
    result->p *= 2.0 * (double)verdicts->reporting / (double)verdicts->count;
}

/* One site can be any bug, however unlikely its host. */
static uint32_t least_sites(const struct assessment *assessment, enum test test)
{
    if (test == TEST_SUCCESSION)
        return 1;
    return test == TEST_REPORTED || (test == TEST_HARDWARE && has_machine_check(assessment)) ? 2
                                                                                             : LEAST_SITES;
}

/* Hints that are worth a look even where they fall short of any test. */
static bool has_hardware_hint(const struct verdicts *verdicts, const struct assessment *assessment)
{
    const struct test_result *hardware = &assessment->tests[TEST_HARDWARE];
    return has_machine_check(assessment) ||
           (hardware->sites >= 2 &&
            (verdicts->too_little_data || assessment->own_build || hardware->p <= HINT_P));
}

static void judge(const struct verdicts *verdicts, struct assessment *assessment)
{
    const struct test_result *accusing = NULL, *hinting = NULL;
    if (has_hardware_hint(verdicts, assessment))
        hinting = &assessment->tests[TEST_HARDWARE];
    assessment->p = 1;
    for (enum test test = 0; test < TESTS; test++) {
        const struct test_result *result = &assessment->tests[test];
        if (result->sites < least_sites(assessment, test))
            continue;
        if (result->p <= WATCH_P && !hinting)
            hinting = result;
        if (result->p * WHOLE_FALSE_ACCUSAL < assessment->p * FALSE_ACCUSAL[test]) {
            assessment->p = result->p * WHOLE_FALSE_ACCUSAL / FALSE_ACCUSAL[test];
            accusing = assessment->p <= WHOLE_FALSE_ACCUSAL ? result : NULL;
        }
    }
    const struct machine *machine = assessment->machine;
    const struct test_result reported = {.since = machine->reports ? machine->reports->since : NO_TIME};
    if (!hinting && has_reported(machine))
        hinting = &reported;
    if (!accusing && has_reported_a_fault(machine))
        accusing = &reported;
    const struct test_result *grounds = accusing ? accusing : hinting;
    assessment->verdict = accusing ? VERDICT_SUSPECT : hinting ? VERDICT_WATCH : VERDICT_OK;
    assessment->since = grounds ? grounds->since : NO_TIME;
    bool named = grounds && (assessment->gathers || accusing == &assessment->tests[TEST_CPU]);
    assessment->cpu = named ? assessment->busiest_cpu : -1;
}

/* Returns whether it found a new suspect. */
static bool run_round(struct verdicts *verdicts, const struct cpu_habits *habits)
{
    GUARD(expectations_release) struct expectations fleet = expect_sites(verdicts);
    bool found = false;
    FOR_EACH (assessment, verdicts) {
        const struct expectation *expectation = &fleet.by_machine[assessment->machine->index];
        if (assessment->verdict == VERDICT_SUSPECT)
            continue;
        for (enum test kind = 0; kind < (enum test)SITE_KINDS; kind++)
            assessment->tests[kind] = test_sites(verdicts, assessment, expectation, kind);
        assessment->peerless = assessment->sites.count >= LEAST_SITES &&
                               2 * expectation->sites[TEST_ANY] > expectation->among[TEST_ANY];
        test_against_fleet(verdicts, &fleet, assessment);
        test_cpus(verdicts, habits, expectation, assessment);
        test_reported(verdicts, assessment);
        judge(verdicts, assessment);
        found = found || assessment->verdict == VERDICT_SUSPECT;
    }
    return found;
}

static bool fleet_is_too_small(const struct verdicts *verdicts)
{
    size_t episodes = 0;
    FOR_EACH (assessment, verdicts)
        episodes += assessment->machine->episodes.count;
    return verdicts->count < LEAST_MACHINES || episodes < LEAST_EPISODES;
}

struct verdicts *verdicts_new(const struct population *population)
{
    struct verdicts *verdicts = NEW(struct verdicts);
    verdicts->population = population;
    verdicts->count = population->machines.count;
    verdicts->items = must_allocate(verdicts->count, sizeof *verdicts->items);
    for (size_t i = 0; i < verdicts->count; i++)
        verdicts->items[i] =
            (struct assessment){population->machines.items[i], .cpu = -1, .since = NO_TIME, .p = 1};
    FOR_EACH (machine, &population->machines)
        verdicts->reporting += has_reported(*machine);
    verdicts->too_little_data = fleet_is_too_small(verdicts);
    gather_evidence(verdicts);

    GUARD(free) struct cpu_habits *habits = cpu_habits_new(population);
    for (int round = 0; round < MOST_ROUNDS && run_round(verdicts, habits);)
        round++;
    test_successions(verdicts);
    FOR_EACH (assessment, verdicts) {
        judge(verdicts, assessment);
        assessment->too_little_data =
            assessment->verdict != VERDICT_SUSPECT && (verdicts->too_little_data || assessment->peerless);
    }
    return verdicts;
}

void verdicts_free(struct verdicts *verdicts)
{
    if (!verdicts)
        return;
    FOR_EACH (succession, &verdicts->successions) {
        vector_release(&(*succession)->members);
        free((*succession)->place);
        free(*succession);
    }
    vector_release(&verdicts->successions);
    vector_release(&verdicts->sites);
    free(verdicts->items);
    free(verdicts);
}

bool on_suspect(const struct verdicts *verdicts, const struct episode *episode)
{
    return episode->machine && !episode->before_mark &&
           verdicts->items[episode->machine->index].verdict == VERDICT_SUSPECT;
}

enum verdict verdict_of(const struct verdicts *verdicts, const struct life *life)
{
    const struct assessment *assessment = assessment_of(verdicts, life);
    if (!life->machine->physical)
        return assessment->verdict;
    FOR_EACH (site, &assessment->sites)
        if (site->episode->life == life && (!life->mark || site->episode->time >= life->mark->time))
            return assessment->verdict;
    bool drained = life->mark && life->mark != life->machine->mark;
    return drained || life->alive.until <= assessment->since ? VERDICT_OK : assessment->verdict;
}

const char *verdict_name(enum verdict verdict)
{
    return (const char *const[]){"ok", "watch", "suspect"}[verdict];
}
