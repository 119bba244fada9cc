/* What the files of this folder share: the steps of verdicts_new, and the reasons for its verdicts. */
#pragma once

#include "epidemiology/hosts/verdicts.h"

/* The parts of the 1% chance of accusing any healthy machine that each test may spend. */
extern const double FALSE_ACCUSAL[TESTS];
#define WHOLE_FALSE_ACCUSAL 0.01
/* A machine is watched when a test gives this. */
#define WATCH_P 0.05

/* verdicts.c. Whether a machine's hardware has reported enough to have it watched, and to make it suspect. */
bool has_reported(const struct machine *machine);
bool has_reported_a_fault(const struct machine *machine);

/* evidence.c. Finds each machine's rare sites, and its load. */
void gather_evidence(struct verdicts *verdicts);
/* Whether an episode is at a site that few machines have, for its mechanism. */
bool is_rare(const struct population *population, const struct episode *episode);

/* expectation.c. What a healthy machine would get of the fleet's rare sites of each kind. */
struct expectation {
    double sites[SITE_KINDS];  /* its part of... */
    int64_t among[SITE_KINDS]; /* ...those of the builds in which it has crashed */
};

struct expectations {
    struct expectation *by_machine;
    int64_t hardware_sites; /* of the whole fleet */
    double load;            /* likewise */
    bool *has_rival;        /* by a build's index: some machines crash in its program, but never in it */
};

/* Machines that are suspect already are left out of the fleet, so that one does not hide the next. */
struct expectations expect_sites(const struct verdicts *verdicts);
void expectations_release(struct expectations *expectations);
#define expectations_release_guard expectations_release

/* cpu.c. Whether a site is evidence against the CPU that it happened on. */
bool counts_for_cpu(const struct rare_site *site);
/* Where the fleet runs its software, for the caller to free. */
struct cpu_habits *cpu_habits_new(const struct population *population);
/* Tests a machine for rare sites that gather on one logical CPU. */
void test_cpus(const struct verdicts *verdicts, const struct cpu_habits *habits,
               const struct expectation *expectation, struct assessment *assessment);

/* succession.c. Finds successions of short-lived machines, and sets their members' TEST_SUCCESSION. */
void test_successions(struct verdicts *verdicts);

/* reasons.c. A new array of sentences. */
json_t *reasons_for(const struct verdicts *verdicts, const struct life *life);
