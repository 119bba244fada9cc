/* A draft is a second copy of a table, `epicore_draft_NAME`, that is filled over many short transactions and
 * then takes the table's place in one step, whatever its size. Nothing reads a draft but the job that makes
 * it (store_begin_job), so one that a killed job left behind only takes room. */
#pragma once

#include "schema/query.h"

struct draft {
    const char *table;
    /* A JSON list of the only columns in which the draft will differ, or NULL if its rows may be any. The
     * indexes of other columns are then not copied. They go on to serve the draft, so when it is put in place
     * it must hold exactly the table's rows. */
    const char *changing;
};

/* These three work inside the caller's transaction. The first makes the draft, empty. */
MUST_CHECK bool draft_create(struct store *store, const struct draft *draft, struct error *error);
/* SQL that copies the rows whose `number` is between two parameters, over any that the draft has. The Nth
 * changing column, from 0, gets the value of the caller's function planned_TABLE(number, N). Free it. */
char *draft_copy_sql(struct store *store, const struct draft *draft, struct error *error);
/* Exchanges the contents of every draft and its table. Names, triggers and views stay as they are. */
MUST_CHECK bool drafts_exchange(struct store *store, struct error *error);

/* Removes all drafts and overwrites them, in short transactions of its own. */
MUST_CHECK bool drafts_drop(struct store *store, struct error *error);
