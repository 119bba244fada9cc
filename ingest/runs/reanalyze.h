/* `reanalyze`: today's analyzer and symbols over the stored specimens. */
#pragma once

#include "ingest/runs/reading.h"
#include "ingest/runs/tally.h"

/* `condition` is SQL over the view `crashes`, or NULL for all. A crash keeps its old analysis unless the new
 * one is better, and keeps its where and when. `passed_over` counts the chosen crashes with no specimen. */
MUST_CHECK bool reanalyze(const struct reading_options *options, struct store *store,
                          struct classifier *classifier, const char *condition, struct ingest_tally *tally,
                          struct error *error);

/* Once after an upgrade, analyzes again the specimens of the crashes that a program caused on purpose. What
 * they show of its functions then holds for the crashes that have no specimen (rules/revision.h). */
MUST_CHECK bool reanalyze_outdated(const struct reading_options *options, struct store *store,
                                   struct classifier *classifier, struct ingest_tally *tally,
                                   struct error *error);
