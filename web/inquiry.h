/* SQL that a user typed. The pages ask the question, and the server decides where it runs. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "epidemiology/study/study.h"
#include "epidemiology/table/filter.h"
#include "epidemiology/table/shared.h"
#include "record/disclosure.h"

enum inquiry_kind {
    INQUIRY_ROWS,      /* JSON: {columns: [name], rows: [[value]], truncated} */
    INQUIRY_CSV,       /* rows that do not fit are an error */
    INQUIRY_CONDITION, /* the answer is a struct condition */
};

struct inquiry {
    enum inquiry_kind kind;
    const char *sql;
    uint64_t most_rows, most_cells, most_bytes;
    enum disclosure disclosure;
    int client; /* the asker's socket: the query ends when that is closed. 0 for none */
};

enum inquiry_outcome {
    INQUIRY_ANSWERED,
    INQUIRY_REFUSED, /* the SQL is wrong, or passes a limit; the error is for whoever wrote it */
    INQUIRY_BUSY,    /* too many wait, the service is stopping, or the asker has gone */
    INQUIRY_BROKEN,  /* no process could be started, or it could not open the database */
};

/* The HTTP status of a failure, or 0. */
static inline int inquiry_status(enum inquiry_outcome outcome)
{
    static const int STATUSES[] = {
        [INQUIRY_ANSWERED] = 0, [INQUIRY_REFUSED] = 400, [INQUIRY_BUSY] = 503, [INQUIRY_BROKEN] = 500};
    return STATUSES[outcome];
}

struct inquirer {
    /* Waits for a turn, and appends the answer. Any thread may call it. */
    enum inquiry_outcome (*run)(struct inquirer *inquirer, const struct inquiry *inquiry,
                                struct buffer *answer, struct error *error);
    /* The same for a study, of the crashes that pass a filter and a condition, whose `sql` may be NULL. Only
     * that is the user's SQL. The caller releases the study, whatever the outcome. */
    enum inquiry_outcome (*study)(struct inquirer *inquirer, struct shared_table *table,
                                  struct inquiry condition, const struct crash_filter *filter,
                                  struct study *study, struct error *error);
    /* How many are running or waiting. */
    size_t (*count)(struct inquirer *inquirer);
};
