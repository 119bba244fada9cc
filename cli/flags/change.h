/* What the commands that record a decision share. */
#pragma once

#include "cli/command.h"
#include "triage/trail.h"

#define BY_FLAG                                                       \
    {                                                                 \
        "author", "NAME", "your name, for the trail (default: $USER)" \
    }

struct change flag_change(const struct invocation *call);
/* The live cluster with this id, which must exist. */
MUST_CHECK bool cluster_argument(struct store *store, const char *id, int64_t *cluster, struct error *error);
