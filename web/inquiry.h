/* SQL that a user typed. The pages ask the question, and the server decides where it runs. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "epidemiology/window.h"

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

struct inquirer {
    /* Waits for a turn, and appends the answer. Any thread may call it. */
    enum inquiry_outcome (*run)(struct inquirer *inquirer, const struct inquiry *inquiry,
                                struct buffer *answer, struct error *error);
};
