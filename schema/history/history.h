/* Some of one host's samples in memory, series by series. A zeroed history is empty. */
#pragma once

#include "base/time.h"
#include "base/vector.h"
#include "schema/history/series.h"

#define NO_MONOTONIC (-1)

struct moment {
    int64_t time, monotonic;
    const char *boot; /* or NULL; within a history, equal text has one address */
};

struct point {
    size_t moment; /* an index */
    double value;
};

struct track {
    const struct series *series;
    VECTOR(struct point) points;
};

struct history {
    VECTOR(struct moment) moments;
    VECTOR(struct track *) tracks;
    struct map by_series, boots;
    struct arena arena;
};

void history_release(struct history *history);
#define history_release_guard history_release

/* Gives the moment's index. `boot` is copied. */
size_t history_add_moment(struct history *history, struct moment moment);
/* Added if it is new. */
struct track *history_track(struct history *history, const struct series *series);
/* NULL if there is none. */
const struct track *history_find(const struct history *history, const struct series *series);
/* Call it after adding. Puts the moments in time order and the tracks in that of their numbers; of two values
 * at one time, the one that was added later stays. */
void history_settle(struct history *history);
size_t history_points(const struct history *history);
/* Whether every point of a track, which may be NULL, has this value. */
bool track_stays_at(const struct track *track, double value);

/* What to read of a host. */
struct history_request {
    const char *host;
    int64_t since, until;  /* from the one up to but not including the other */
    bool outline;          /* steps of THINNED_STEP will do */
    const text_list *only; /* the names of the series; NULL for all */
    bool without_averages;
};

/* Adds the stored samples, and settles the history. A host without any is no failure. */
MUST_CHECK bool history_load(struct series_table *table, const struct history_request *request,
                             struct history *history, struct error *error);
