/* Every crash's row, in memory: the one model of the crashes that pages, the API, the commands and the
 * statistics share. A pass over a million takes a few milliseconds, so they can filter, count and sort
 * exactly, in any combination, and the store needs no index or rollup for it. */
#pragma once

#include "epidemiology/table/texts.h"

/* The numbers of a crash's rows; 0 where it has none. */
enum crash_column {
    CRASH_NUMBER,
    CRASH_HOST,
    CRASH_PROGRAM,
    CRASH_LABEL,
    CRASH_CLUSTER,
    CRASH_BUILD,
    CRASH_RELEASE,
    CRASH_SYMBOL,
    CRASH_CPU_MODEL,
    CRASH_TAGS,
    CRASH_LABELS,
    CRASH_STACK,
    CRASH_MODULES,
    CRASH_CPU, /* the logical CPU, plus one */
    CRASH_COLUMNS
};

/* Whether the table keeps the counts of a column's values. */
enum { FIRST_COUNTED = CRASH_HOST, LAST_COUNTED = CRASH_SYMBOL };
static inline bool is_counted_column(size_t column)
{
    return column >= FIRST_COUNTED && column <= LAST_COUNTED;
}

/* A pass is bound by the speed of memory, and reads only a column or two. So rows lie in blocks, column by
 * column, and a row is the address of its cell in the first column. The last two columns are the halves of
 * its time. */
enum { BLOCK_ROWS = 2032, TIME_LOW = CRASH_COLUMNS, TIME_HIGH, BLOCK_COLUMNS };
struct crash_row {
    uint32_t cell;
};

static inline uint32_t crash_value(const struct crash_row *row, enum crash_column column)
{
    return row[(size_t)column * BLOCK_ROWS].cell;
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

/* How far a table, or the store, has come. */
struct table_version {
    int64_t changes;           /* as store_changes gives it */
    int64_t oldest_edit, edit; /* the first and the last of `crash_edit` */
    int64_t last;              /* the highest number of a crash */
};
/* Begins a read transaction, unless the store is in one. */
MUST_CHECK bool table_version_read(struct store *store, struct table_version *version, struct error *error);

/* A zeroed one is empty. */
struct crash_table {
    VECTOR(struct crash_row *) blocks;
    size_t count;                           /* of rows, which are in order of their numbers */
    uint32_t highest[CRASH_COLUMNS];        /* no row has a higher value */
    struct counts counts[LAST_COUNTED + 1]; /* by column */
    struct counts days;                     /* by day since 1970 */
    struct table_version version;
    struct texts names, cluster_ids, signatures, parts;
    uint64_t epoch; /* rises when numbers of names and parts may have been given out again */
};

static inline const struct crash_row *crash_table_row(const struct crash_table *table, size_t place)
{
    return table->blocks.items[place / BLOCK_ROWS] + place % BLOCK_ROWS;
}

/* How long an array must be that has a place for each of the column's values. */
static inline size_t column_size(const struct crash_table *table, enum crash_column column)
{
    return table->highest[column] + 1UL;
}

/* What a value stands for: a name, a cluster's signature, or the JSON of tags or labels. NULL for none. */
const char *crash_text(const struct crash_table *table, enum crash_column column, size_t value);
static inline const char *table_cluster_id(const struct crash_table *table, size_t cluster)
{
    return text_numbered(&table->cluster_ids, cluster);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `row` is a name
#define FOR_EACH_ROW(row, table)                                                                      \
    for (size_t row##_start = 0; row##_start < (table)->count; row##_start += BLOCK_ROWS)             \
        for (const struct crash_row *row = crash_table_row(table, row##_start),                       \
                                    *row##_end = row + MIN(BLOCK_ROWS, (table)->count - row##_start); \
             row < row##_end; row++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes it agree with the store's read transaction, which it begins if there is none. The cost is in
 * proportion to what has changed. After a failure it is empty. */
MUST_CHECK bool crash_table_update(struct crash_table *table, struct store *store, struct error *error);
void crash_table_release(struct crash_table *table);
#define crash_table_release_guard crash_table_release

/* NULL if there is none. */
const struct crash_row *crash_table_find(const struct crash_table *table, int64_t number);
