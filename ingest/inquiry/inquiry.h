/* SQL that came over the network, answered by a process of its own. SQLite looks at a deadline only between
 * a statement's steps, and one step can take hours; a process can be ended at any moment, and its memory is
 * its own. It is started as a worker is, and so has no credentials and no network. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/time.h"
#include "rules/epidemiology/window.h"

#define INQUIRY_TIME (10 * SECOND)
enum { STUDY_TIMES_AS_LONG = 6 };

enum inquiry_kind {
    INQUIRY_ROWS,  /* JSON: {columns: [name], rows: [[value]], truncated} */
    INQUIRY_CSV,   /* rows that do not fit are an error */
    INQUIRY_STUDY, /* `sql` is a condition, and the answer the JSON of study_cohort */
    /* The same with the crashes' `numbers`, which is all there is if they are none. */
    INQUIRY_COHORT,
};

struct inquiry {
    const char *database, *sql;
    enum inquiry_kind kind;
    bool redact; /* see schema/user_sql_cell.h */
    uint64_t most_rows, most_cells, most_bytes;
    struct window window; /* of a study */
};

/* Appends the answer. Any thread may call it. A failure is in words for whoever wrote the SQL. */
MUST_CHECK bool inquiry_run(const struct inquiry *inquiry, struct buffer *answer, struct error *error);
/* Sets the deadline in place of INQUIRY_TIME. Call it before any thread is started. */
void inquiry_allow_time(int64_t time);
