/* Dropping uploaded binaries. */
#pragma once

#include "schema/store.h"

struct binary_pruning {
    int64_t before; /* a build goes if no client has sent or offered it since, and no stored crash has it */
    bool dry_run;
    int64_t builds, bytes; /* what was dropped */
};

MUST_CHECK bool binaries_prune(struct store *store, struct binary_pruning *pruning, struct error *error);
