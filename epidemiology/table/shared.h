/* One crash table that any number of threads read at once, each through a store of its own. */
#pragma once

#include "epidemiology/table/table.h"

/* How many read it at once. Each needs memory in proportion to the table, and more than there are CPUs would
 * finish no sooner. */
size_t shared_table_width(void);

struct shared_table;
struct shared_table *shared_table_new(void);
void shared_table_free(struct shared_table *shared);

/* Waits for a turn, begins a read transaction, and lends the table. It has every crash that was stored before
 * the call, and each of its rows agrees with the transaction. NULL on failure. A thread borrows it once at a
 * time. */
const struct crash_table *shared_table_borrow(struct shared_table *shared, struct store *store,
                                              struct error *error);
/* Ends the loan, and leaves the transaction open. */
void shared_table_return(struct shared_table *shared);
