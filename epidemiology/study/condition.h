/* What a study's SQL condition selects, and what it takes for granted.
 *
 * In `label = 'null-deref' AND time >= '2026-03-01'`, the first term says what went wrong, and the second
 * gives the setting: a time, a place, a host, a build or some hardware. The crashes that are studied are
 * compared only with others of their setting, or the study would find its own condition. */
#pragma once

#include "base/buffer.h"
#include "epidemiology/table/members.h"

enum study_standing { STANDING_OUTSIDE, STANDING_IN_SETTING, STANDING_SELECTED };

struct condition {
    bool fixes_place;    /* the setting is more than a time */
    bool fixes_program;  /* it names the program, which is then no factor */
    bool fixes_counters; /* likewise the hosts' counters */
    bool is_mixed;       /* some term is about the setting and the fault at once, so no baseline is fair */
    bool has_setting;
    /* Where `standings` has an enum study_standing for each value of a column. The size is 0 for a column
     * that decides nothing. A crash has the lowest of its columns' standings. */
    struct column_standings {
        uint32_t start, size;
    } columns[CRASH_COLUMNS];
    uint8_t standings[];
};

/* Makes an empty buffer hold the struct, which has no pointers and so can be sent to another process. A
 * failure is usually the fault of the SQL. */
MUST_CHECK bool condition_evaluate(struct store *store, const char *where, struct buffer *condition,
                                   struct error *error);
/* NULL if the buffer does not hold a whole one. */
const struct condition *condition_in(const struct buffer *buffer);

/* Keeps the crashes of at least that standing. A NULL condition selects every crash. */
void condition_keep(const struct condition *condition, enum study_standing least, member_list *members);
/* Whether it leaves out of the setting some crashes between the first and the last that are in it, as "on
 * Mondays" does. */
bool condition_has_gaps(const struct condition *condition, const struct crash_table *table,
                        const member_list *setting);
