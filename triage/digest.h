/* The morning's summary. */
#pragma once

#include "epidemiology/table/table.h"
#include "record/json.h"

/* What happened from a time until now. Hosts come from the snapshot as it stands. Call it in
 * the table's read transaction. NULL on failure.
 *
 *   since, until, crashes, crashes_before (in as long a time before), hosts, clusters, failures, sources (as
 *   below), suspects: [{host, cpu, since, next_step, crashes}], and four lists of clusters, each cut to the
 *   ten largest and with its whole length in NAME_count: new, regressed, spiking and top (the rest, but for
 *   the ignored). A cluster: {id, signature, state, ticket, crashes, hosts}. */
json_t *digest_since(struct store *store, const struct crash_table *table, int64_t since,
                     struct error *error);
