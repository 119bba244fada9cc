/* One series around crashes, in steps of equal length: a strip of a chart. */
#pragma once

#include "schema/history/around.h"

#define STEP (30 * SECOND)
enum { STEPS_BEFORE = LEAD_UP / STEP, STEPS = (LEAD_UP + AFTERMATH) / STEP, MOST_TRACES = 48 };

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

/* `track` is one of `around->near`. */
struct trace trace_of(struct surroundings *around, const struct track *track);
/* Whether any step before the crash is known. */
bool trace_has_lead_up(const struct trace *trace);

/* Sets the median and the quartiles from the traces, of which there are at most MOST_TRACES. */
void strip_summarize(struct strip *strip);
/* The highest level to draw. The usual range takes at most the lower half, so that an ordinary half hour
 * looks calm; and neither one wild crash nor the writing of the core flattens what came before. 0 if all is
 * 0. */
double strip_top(const struct strip *strip);
