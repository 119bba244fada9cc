/* Which of the listed inputs a round of `ingest` reads, and in what order. */
#pragma once

#include "ingest/runs/reading.h"
#include "ingest/runs/tally.h"
#include "ingest/store/ledger.h"

struct selection {
    const struct reading_options *options;
    struct store *store; /* NULL where there is none yet */
    struct maybe since;
    uint64_t most_bytes; /* 0 for no bound */
    int64_t interval;    /* between the rounds of a watch; 0 for a single round */
    bool again;          /* read what has been read before, too */
    int64_t began;       /* the run; failures older than it are tried again */
    /* Told of each crash that is put, before the commit. May be NULL. */
    void (*stored)(void *context, const struct record *record, const struct put_result *put);
    void *context;
};

/* What the ledger keeps for an input that has been read. It covers the options that bear on the records, so
 * that other flags, or other symbols for an input that lacked some, make for another reading. */
uint64_t selection_stamp(const struct selection *selection, uint64_t stamp, bool lacked_symbols);
/* Whether an input with this stamp is to be read, given what the ledger has of it. */
bool selection_wants(const struct selection *selection, const struct ledger_entry *entry, uint64_t stamp);
/* The same, with the ledger of the selection's store. */
MUST_CHECK bool selection_is_due(const struct selection *selection, const char *source, uint64_t stamp,
                                 bool *due, struct error *error);
/* Leaves in the listing what is due and recent enough, the newest first. */
MUST_CHECK bool selection_narrow(const struct selection *selection, struct source_listing *listing,
                                 struct ingest_tally *tally, struct error *error);

struct prospect {
    const struct record *facts; /* with nothing but the source, and where and when */
    enum form form;
    struct maybe size;
    uint64_t streamed; /* bytes; 0 where ranges will do */
};

/* Looks at the head of each entry, and leaves those that may hold cores, as far as `most_bytes` reaches. Each
 * of them is shown to `show`, which may be NULL. */
void selection_survey(const struct selection *selection, struct source_listing *listing,
                      struct ingest_tally *tally,
                      void (*show)(void *context, const struct prospect *prospect), void *context);
