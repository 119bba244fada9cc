/* SQL that came over the network, answered by a process of its own. SQLite looks at a deadline only between
 * a statement's steps, and one step can take hours; a process can be ended at any moment, and its memory is
 * its own. It is started as a worker is, and so has no credentials and no network. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/time.h"
#include "rules/epidemiology/window.h"

#define INQUIRY_TIME (10 * SECOND)
enum { STUDY_TIMES_AS_LONG = 6, MOST_INQUIRIES = 2, MOST_INQUIRIES_WAITING = 16 };

/* Runs the inquiries of one database. They take turns, since each has a process and much memory. */
struct inquirer;
/* The path must outlive it. For `redact`, see schema/user_sql_cell.h. */
struct inquirer *inquirer_new(const char *database, bool redact, int64_t time_limit);
void inquirer_free(struct inquirer *inquirer);

enum inquiry_kind {
    INQUIRY_ROWS,  /* JSON: {columns: [name], rows: [[value]], truncated} */
    INQUIRY_CSV,   /* rows that do not fit are an error */
    INQUIRY_STUDY, /* `sql` is a condition, and the answer the JSON of study_cohort */
    /* The same with the crashes' `numbers`, which is all there is if they are none. */
    INQUIRY_COHORT,
};

struct inquiry {
    enum inquiry_kind kind;
    const char *sql;
    uint64_t most_rows, most_cells, most_bytes;
    struct window window; /* of a study */
};

static inline bool inquiry_is_study(const struct inquiry *inquiry)
{
    return inquiry->kind == INQUIRY_STUDY || inquiry->kind == INQUIRY_COHORT;
}

enum inquiry_outcome {
    INQUIRY_ANSWERED,
    INQUIRY_REFUSED, /* the SQL is wrong, or passes a limit; the error is for whoever wrote it */
    INQUIRY_BUSY,    /* too many wait, or the service is stopping */
    INQUIRY_BROKEN,  /* no process could be started, or it could not open the database */
};

/* Waits for a turn, and appends the answer. Any thread may call it. */
MUST_CHECK enum inquiry_outcome inquiry_run(struct inquirer *inquirer, const struct inquiry *inquiry,
                                            struct buffer *answer, struct error *error);
