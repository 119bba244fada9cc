/* The gate of `ingest`, which judges against its own database. */
#pragma once

#include "cli/ci/outcome.h"
#include "ingest/runs/selection.h"
#include "rules/classifier.h"

struct ingest_gate {
    bool asked_for;
    struct job_outcome outcome;
    VECTOR(int64_t) crashes;
};
void ingest_gate_release(struct ingest_gate *gate);
#define ingest_gate_release_guard ingest_gate_release

/* Fills a zeroed gate. If any of GATE_FLAGS is given, the selection takes every input, tells the gate of each
 * crash, and labels it with the CI job. On wrong usage it prints an error and returns false. */
MUST_CHECK bool flag_ingest_gate(const struct invocation *call, struct reading_options *options,
                                 struct selection *selection, struct ingest_gate *gate);
/* After the round, which ended with `status`: judges its crashes and gives the command's status. */
enum exit_status ingest_gate_finish(struct ingest_gate *gate, struct store *store,
                                    const struct classifier *classifier, enum exit_status status);
