/* The half hour before a crash, or before a cluster's crashes, ready to be drawn. */
#pragma once

#include "analyzer/record/json.h"
#include "schema/history/around.h"

#define STEP (30 * SECOND)
enum { STEPS_BEFORE = LEAD_UP / STEP, STEPS = (LEAD_UP + AFTERMATH) / STEP, MOST_STRIPS = 6 };

/* One series around one crash. No step before the crash holds anything from after it. */
struct trace {
    struct comparison comparison;
    double levels[STEPS]; /* NAN where unknown */
};

/* One series around all the crashes: a trace for each that has it. */
struct strip {
    const struct series *series;
    const char *title;
    bool stands_out; /* before the one crash, or as a factor of the cluster */
    VECTOR(struct trace) traces;
    struct trace median;               /* of those */
    double lower[STEPS], upper[STEPS]; /* their quartiles */
};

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
MUST_CHECK bool lead_up_of_cluster(struct lead_up *lead_up, const json_t *cluster, struct error *error);
void lead_up_release(struct lead_up *lead_up);
#define lead_up_release_guard lead_up_release

/* The highest level to draw. The usual range takes at most the lower half, so that an ordinary half hour
 * looks calm; and neither one wild crash nor the writing of the core flattens what came before. 0 if all is
 * 0. */
double strip_top(const struct strip *strip);

/* Unless it is empty, sets "history": [{metric, title, stands_out, crashes, rate, usual, usual_high,
 * percentile, levels}]; an average has no levels. */
void add_lead_up(json_t *object, const struct lead_up *lead_up);
