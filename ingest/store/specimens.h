/* Specimens in the store: small cores that outlive the real ones. Crashes are given by their numbers. */
#pragma once

#include "epidemiology/table/table.h"
#include "ingest/input.h"
#include "schema/crashes/crashes.h"
#include "schema/query.h"

/* For each cluster and build. Crashes that lack symbols keep theirs beyond it. */
enum { SPECIMEN_QUOTA = 50 };

/* Keeps the specimen of a finding that has just been stored, if it is wanted. `quota_full` tells whether the
 * quota of such crashes is full. */
MUST_CHECK bool specimen_offer(struct store *store, const struct finding *finding,
                               const struct put_result *put, bool *quota_full, struct error *error);
/* Appends it as it is stored, compressed; nothing if the crash has none. */
MUST_CHECK bool specimen_load(struct store *store, int64_t crash, struct buffer *out, struct error *error);
/* The same, as a plain core. */
MUST_CHECK bool specimen_unpack(struct store *store, int64_t crash, struct buffer *core, struct error *error);
/* Writes it as a core that only its owner can read. To have none is an error. */
MUST_CHECK bool specimen_export(struct store *store, int64_t crash, const char *path, struct error *error);

/* The builds that crashes lack the binary or the debug info of, those of the most crashes first. */
struct query missing_symbols_query(struct store *store, const struct crash_table *table, struct arena *arena);
