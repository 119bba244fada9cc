/* Every crash's row, in memory. A pass over a million takes a few milliseconds, so a page can filter, count
 * and sort exactly, in any combination, and the store needs no index or rollup for it. */
#pragma once

#include "analyzer/record/record.h"
#include "schema/store.h"

/* The numbers of a crash's rows; 0 where it has none. */
enum trait {
    TRAIT_CRASH,
    TRAIT_HOST,
    TRAIT_PROGRAM,
    TRAIT_LABEL,
    TRAIT_CLUSTER,
    TRAIT_CPU_MODEL,
    TRAIT_BUILD,
    TRAIT_SYMBOL,
    TRAIT_TAGS,
    TRAIT_LABELS,
    TRAIT_STACK,
    TRAIT_MODULES,
    TRAIT_CPU, /* the logical CPU, plus one */
    TRAIT_COUNT
};

/* It fits a cache line. The time is negative if it is unknown. */
struct crash_row {
    int64_t time;
    uint32_t traits[TRAIT_COUNT];
};

static inline struct maybe time_known(int64_t time)
{
    return time < 0 ? (struct maybe){0} : known(time);
}

/* How many crashes have each value. */
struct counts {
    VECTOR(uint32_t) crashes; /* by value */
    int64_t distinct;         /* values that have some, 0 aside */
};

static inline int64_t crashes_with(const struct counts *counts, size_t value)
{
    return value < counts->crashes.count ? counts->crashes.items[value] : 0;
}

struct count {
    int64_t value, crashes;
    const char *text; /* for the caller to fill */
};
struct tally {
    struct count *items; /* commonest first */
    size_t count;
    size_t distinct; /* values in all */
    int64_t crashes; /* that were counted, with a value or without */
};

/* A zeroed one is empty. */
struct census {
    VECTOR(struct crash_row) rows;           /* in order of their numbers */
    uint32_t highest[TRAIT_COUNT];           /* no row has a higher value */
    struct counts counts[TRAIT_CLUSTER + 1]; /* from TRAIT_HOST on */
    struct counts days;                      /* by day since 1970 */
    int64_t edit;                            /* the last of `crash_edit` that it has taken in */
};

/* Makes it agree with the caller's read transaction, at a cost in proportion to what has changed. After a
 * failure it is empty. */
MUST_CHECK bool census_update(struct census *census, struct store *store, struct error *error);
void census_release(struct census *census);

/* NULL if there is none. */
const struct crash_row *census_find(const struct census *census, int64_t number);
