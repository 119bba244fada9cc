/* Which inputs have been read, and which failed. An input is noted in the same transaction as its crashes,
 * so that a run can die at any moment. */
#pragma once

#include "ingest/input.h"
#include "schema/store.h"

struct ledger_entry {
    bool present;
    uint64_t stamp;
    struct maybe left_out; /* the time of the newest crash that was kept out as too old */
    struct maybe failed_at;
    bool transient;
    int64_t attempts;
};

MUST_CHECK bool ledger_find(struct store *store, const char *source, struct ledger_entry *entry,
                            struct error *error);
/* The result's failures take the place of the earlier ones under `key`, which is the input's source
 * unless several inputs share that. */
MUST_CHECK bool ledger_note(struct store *store, const char *key, const struct result *result, uint64_t stamp,
                            struct maybe left_out, struct error *error);
/* Forgets the failures from before a time, and counts them. It commits. */
MUST_CHECK bool ledger_prune(struct store *store, int64_t before, bool dry_run, int64_t *count,
                             struct error *error);
/* Forgets the listing failures of the sources in `listed`, then notes `failures`. It begins a transaction
 * only if there is something to write. */
MUST_CHECK bool ledger_note_listing(struct store *store, const text_list *listed,
                                    const failure_list *failures, struct error *error);
