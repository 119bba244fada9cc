/* The steps of population_load, in their order. */
#pragma once

#include "epidemiology/population/population.h"
#include "schema/query.h"

/* Errors of one kind, in one hour. */
struct hardware_report {
    struct life *life;
    int64_t time;
    double count, undated; /* those that were on the counter already */
    enum report_kind kind;
};

struct loader {
    struct store *store;
    struct population *population;
    struct map hosts;                       /* a name to its struct host_name */
    struct map descriptions;                /* labels and a CPU model to their struct host_description */
    VECTOR(struct hardware_report) reports; /* in time order */
};

/* The lives of one name. */
struct host_name {
    const char *text;
    VECTOR(struct life *) listed; /* in time order */
    struct life **unlisted;       /* before each listed life, and after the last; NULL until it has a crash */
};

/* lives.c */
MUST_CHECK bool load_inventory(struct loader *loader, struct error *error);
struct host_name *host_name_for(struct loader *loader, const char *name);
/* The life of a name at a time, which may be NO_TIME. */
struct life *life_at(struct loader *loader, struct host_name *name, int64_t time);
/* The life that was running at a mark, or else the last before it; or NULL. */
struct life *life_marked_at(const struct host_name *name, int64_t time);
void loader_release(struct loader *loader);
#define loader_release_guard loader_release

/* types.c. Sets each episode's type. It touches nothing that load_inventory and load_crashes do. */
void find_types(struct population *population, const struct population_options *options);

/* crashes.c. Sets the rest of each episode, but for its machine. */
MUST_CHECK bool load_crashes(struct loader *loader, const struct population_options *options,
                             struct error *error);

/* reports.c. A host that has only these gets a life too. */
MUST_CHECK bool load_reports(struct loader *loader, struct window window, struct error *error);

/* machines.c. Gives each life and crash its machine, and each machine its mark. */
MUST_CHECK bool load_machines(struct loader *loader, struct error *error);

/* reports.c. Adds each report to its machine, unless it came before the mark. */
void place_reports(struct loader *loader);

/* exposure.c. Fills in every denominator, and chooses the baseline. */
void measure_exposure(struct population *population);
