/* What the values of some columns of the crash table stand for, worked out once for each combination. The
 * hosts and types of a million crashes are too many for a map to stay in the processor's cache, so the first
 * meaning with each value of the first column is found without one. */
#pragma once

#include "base/map.h"
#include "epidemiology/table/table.h"

enum { MOST_KEY_COLUMNS = 6 };

struct meaning {
    uint32_t key[MOST_KEY_COLUMNS];
    void *value;
};

struct meanings {
    enum crash_column columns[MOST_KEY_COLUMNS];
    size_t count;
    VECTOR(struct meaning) firsts;
    uint32_t *places; /* by the first column's value: its place in `firsts`, plus one */
    struct map others;
    struct meaning *recent; /* some of the others, by a quick hash of their keys */
};
void meanings_release(struct meanings *meanings);

/* A walk through rows. The struct that holds a walk's meanings begins with this one. */
struct row_scan {
    const struct crash_table *table;
    const struct crash_row *row;
};

static inline const char *text_in(const struct row_scan *scan, enum crash_column column)
{
    return crash_text(scan->table, column, crash_value(scan->row, column));
}

typedef void *meaning_maker(struct row_scan *scan);
/* For meaning_of. */
void *meaning_added(struct row_scan *scan, struct meanings *meanings, meaning_maker *make);

/* That of the row which the walk has reached. `make` gives it the first time. */
static inline void *meaning_of(struct row_scan *scan, struct meanings *meanings, meaning_maker *make)
{
    uint32_t first = crash_value(scan->row, meanings->columns[0]);
    uint32_t place = meanings->places ? meanings->places[first] : 0;
    const struct meaning *known = place ? &meanings->firsts.items[place - 1] : NULL;
    for (size_t i = 1; known && i < meanings->count; i++)
        if (known->key[i] != crash_value(scan->row, meanings->columns[i]))
            known = NULL;
    return known ? known->value : meaning_added(scan, meanings, make);
}
