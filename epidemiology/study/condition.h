/* What a study's SQL condition selects, and what it takes for granted.
 *
 * In `label = 'null-deref' AND time >= '2026-03-01'`, the first term says what went wrong, and the second
 * gives the setting: a time, a place, a host, a build or some hardware. The crashes that are studied are
 * compared only with others of their setting, or the study would find its own condition. */
#pragma once

#include "base/buffer.h"
#include "schema/store.h"

enum study_standing { STANDING_OUTSIDE, STANDING_IN_SETTING, STANDING_SELECTED };

struct condition {
    bool fixes_place;    /* the setting is more than a time */
    bool fixes_program;  /* it names the program, which is then no factor */
    bool fixes_counters; /* likewise the hosts' counters */
    bool is_mixed;       /* some term is about the setting and the fault at once, so no baseline is fair */
    uint64_t size;
    uint8_t standings[]; /* an enum study_standing for each number of a crash, below `size` */
};

/* Makes an empty buffer hold the struct, which has no pointers and so can be sent to another process. A
 * failure is usually the fault of the SQL. */
MUST_CHECK bool condition_evaluate(struct store *store, const char *where, struct buffer *condition,
                                   struct error *error);
/* NULL if the buffer does not hold a whole one. */
const struct condition *condition_in(const struct buffer *buffer);

/* A crash that was stored since is outside. A NULL condition selects every crash. */
static inline enum study_standing standing_of(const struct condition *condition, uint32_t number)
{
    if (!condition)
        return STANDING_SELECTED;
    return number < condition->size ? condition->standings[number] : STANDING_OUTSIDE;
}
