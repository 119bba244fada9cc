/* The half hour before a crash, or before a cluster's crashes, ready to be drawn. */
#pragma once

#include "epidemiology/history/strip.h"
#include "epidemiology/summary.h"
#include "record/json.h"

enum { MOST_STRIPS = 6 };

struct average {
    const struct series *series;
    const char *title;
    double value;
};

/* Declare one as `struct lead_up lead_up = {{store}}`. */
struct lead_up {
    struct series_table series;
    VECTOR(struct strip) strips; /* what stands out, then pressure */
    size_t crashes;
    /* For a crash with no rates of pressure: the kernel's averages, from the sample nearest to it. */
    VECTOR(struct average) averages;
};

/* Both leave it empty if there are no samples. `cluster` is the snapshot's; its newest episodes are taken. */
MUST_CHECK bool lead_up_of_crash(struct lead_up *lead_up, const struct record *record, struct error *error);
MUST_CHECK bool lead_up_of_cluster(struct lead_up *lead_up, const struct cohort_summary *cluster,
                                   struct error *error);
void lead_up_release(struct lead_up *lead_up);
#define lead_up_release_guard lead_up_release

/* Unless it is empty, sets "history": [{metric, title, stands_out, crashes, rate, usual, usual_high,
 * percentile, levels}]; an average has no levels. */
void add_lead_up(json_t *object, const struct lead_up *lead_up);

/* The series that are shown whatever they did, in this order. They end with NULL. */
extern const char *const PRESSURES[];
