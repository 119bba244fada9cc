/* From counters to rates, so that no fault of a counter or a clock makes a spike.
 *
 * A rate is unknown across a reboot, a drop or a gap of over LONGEST_INTERVAL; for an InfiniBand counter at
 * its maximum, and for pressure of more than all the time; on both sides of a reading that is out of line;
 * and, without a monotonic clock, for an interval under two thirds of the regular ones around it. A steady
 * counter that freezes and then catches up is spread over the freeze. */
#pragma once

#include "schema/history/history.h"

/* Samples further apart than this have no rate between them. */
#define LONGEST_INTERVAL (2 * HOUR)

/* The interval that ends at a point. */
struct rate {
    int64_t end;
    double seconds; /* 0 if unknown */
    double level;   /* per second, or a gauge's value; NAN if unknown */
};
typedef VECTOR(struct rate) rate_list;

/* Replaces the contents of `rates` with one for each point of a track. */
void rates_of(const struct history *history, const struct track *track, rate_list *rates);

struct level {
    double mean;    /* NAN if there is none */
    double seconds; /* that it covers */
};

/* Over the intervals, none longer than `longest`, that end from `since` up to but not including `until`. The
 * search starts at the index `*next`, which it moves on. */
struct level level_within(const rate_list *rates, size_t *next, int64_t since, int64_t until,
                          int64_t longest);

/* Fills an empty history with the last sample of each THINNED_STEP, and those on both sides of each reset. A
 * gauge gets its mean. */
void history_outline(const struct history *history, struct history *outline);
