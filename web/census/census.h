/* Every crash's row, in memory. A pass over a million takes a few milliseconds, so a page can filter, count
 * and sort exactly, in any combination, and the store needs no index or rollup for it. */
#pragma once

#include "web/census/texts.h"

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

/* A pass is bound by the speed of memory, and reads only a trait or two. So rows lie in blocks, column by
 * column, and a row is the address of its cell in the first column. The last two columns are the halves of
 * its time. */
enum { BLOCK_ROWS = 2032, TIME_LOW = TRAIT_COUNT, TIME_HIGH, BLOCK_COLUMNS };
struct crash_row {
    uint32_t cell;
};

static inline uint32_t trait_of(const struct crash_row *row, enum trait trait)
{
    return row[(size_t)trait * BLOCK_ROWS].cell;
}

/* Negative if it is unknown. */
static inline int64_t time_of(const struct crash_row *row)
{
    return (int64_t)((uint64_t)row[(size_t)TIME_HIGH * BLOCK_ROWS].cell << 32 |
                     row[(size_t)TIME_LOW * BLOCK_ROWS].cell);
}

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

struct trait_count {
    int64_t value, crashes;
    const char *text; /* for the caller to fill */
};
struct tally {
    struct trait_count *items; /* commonest first */
    size_t count;
    size_t distinct; /* values in all */
    int64_t crashes; /* that were counted, with a value or without */
};

/* A zeroed one is empty. */
struct census {
    VECTOR(struct crash_row *) blocks;
    size_t count;                            /* of rows, which are in order of their numbers */
    uint32_t highest[TRAIT_COUNT];           /* no row has a higher value */
    struct counts counts[TRAIT_CLUSTER + 1]; /* from TRAIT_HOST on */
    struct counts days;                      /* by day since 1970 */
    int64_t edit;                            /* the last of `crash_edit` that it has taken in */

    /* In lower case, the names and the clusters' signatures; and as they are, the parts that are objects. */
    struct texts names, signatures, objects;
    uint64_t epoch; /* rises when numbers of names and parts may have been given out again */
};

static inline const struct crash_row *census_row(const struct census *census, size_t place)
{
    return census->blocks.items[place / BLOCK_ROWS] + place % BLOCK_ROWS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name
#define FOR_EACH_ROW(row, census)                                                                      \
    for (size_t row##_start = 0; row##_start < (census)->count; row##_start += BLOCK_ROWS)             \
        for (const struct crash_row *row = census_row(census, row##_start),                            \
                                    *row##_end = row + MIN(BLOCK_ROWS, (census)->count - row##_start); \
             row < row##_end; row++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes it agree with the caller's read transaction, at a cost in proportion to what has changed. After a
 * failure it is empty. */
MUST_CHECK bool census_update(struct census *census, struct store *store, struct error *error);
void census_release(struct census *census);

/* NULL if there is none. */
const struct crash_row *census_find(const struct census *census, int64_t number);
