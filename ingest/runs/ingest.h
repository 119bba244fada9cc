/* `ingest`: from sources into the store, in one round or, for a watch, in many. */
#pragma once

#include "ingest/runs/selection.h"

struct ingestion;
/* The selection is copied; what it points to, and the classifier, must outlive the result. */
struct ingestion *ingestion_new(const struct selection *selection, struct classifier *classifier);
void ingestion_free(struct ingestion *ingestion);
DEFINE_GUARD(struct ingestion *, ingestion_free)

/* Lists the sources, and reads and stores what is due. An input that fails is counted, and the rest go on.
 * False only if the store fails: what was not committed is then read by the next round. */
MUST_CHECK bool ingestion_round(struct ingestion *ingestion, const text_list *sources,
                                struct ingest_tally *tally, struct error *error);

/* Shows what a round would take, and changes nothing. */
MUST_CHECK bool ingest_dry_run(const struct selection *selection, const text_list *sources,
                               struct ingest_tally *tally,
                               void (*show)(void *context, const struct prospect *prospect), void *context,
                               struct error *error);
