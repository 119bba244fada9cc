/* What one host has been through: the last week of its counters, and the errors that its hardware reported.
 */
#pragma once

#include "epidemiology/hosts/summary.h"
#include "schema/history/history.h"

enum { WEEK_HOURS = 7 * 24 };

struct host_series {
    const struct series *series;
    const char *title;
    double peaks[WEEK_HOURS]; /* the highest five minutes of each hour; NAN where unknown */
    double highest;
    int rank; /* the lowest is shown first */
};

struct error_day {
    int64_t time;
    int64_t counts[REPORT_KINDS];
};

/* Declare one as `struct host_history history = {{store}}`. */
struct host_history {
    struct series_table table;
    struct window week;                /* whole hours, up to the last sample */
    VECTOR(struct host_series) series; /* pressure, then the NICs' troubles and traffic */
    VECTOR(struct error_day) errors;   /* in time order */
};

/* Reads only what lies within one life of the name. */
MUST_CHECK bool host_history_load(struct host_history *history, const char *host, struct window life,
                                  struct error *error);
void host_history_release(struct host_history *history);
#define host_history_release_guard host_history_release
