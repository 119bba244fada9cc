/* Whether a crash should fail a CI job.
 *
 * A crash is known if its cluster is ignored, or had a crash of the baseline before this job first hit it.
 * Crashes with the same `commit` and `branch` labels are one job, so a retry gets the same answer. Without a
 * commit each crash stands alone, and gets the same answer whenever it is asked about.
 *
 * A crash whose signature is in doubt is uncertain, unless its cluster is ignored, or it only lacks symbols
 * and a known crash has its very stack in the same builds. */
#pragma once

#include "base/vector.h"
#include "schema/store.h"
#include "triage/doubt.h"

enum novelty { NOVELTY_KNOWN, NOVELTY_NEW, NOVELTY_REGRESSED, NOVELTY_UNCERTAIN, NOVELTY_COUNT };
/* "known", "new", "regressed" or "uncertain". */
const char *novelty_name(enum novelty novelty);

/* A baseline is a list of "KEY=VALUE" labels. A crash is of it if it has, for each key, one of the values
 * given. Every crash is of the empty one. */
enum { BASELINE_MOST_LABELS = 64 };
MUST_CHECK bool baseline_check(const text_list *baseline, struct error *error);

/* Of a stored crash; 0 is known. It only reads. */
MUST_CHECK bool gate_judge(struct store *store, int64_t crash, enum doubt doubt, const text_list *baseline,
                           enum novelty *novelty, struct error *error);
