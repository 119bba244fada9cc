/* Reads CPU profiles: the output of `perf script`, with or without call chains, and folded stacks. */
#pragma once

#include "base/vector.h"
#include "schema/store.h"

struct profile_import {
    const char *program;                /* NULL: each sample says which */
    const char *cpu_model;              /* NULL: the profile stands for every model */
    int64_t samples, programs, symbols; /* what was stored */
};

/* Each sample goes to the symbol that a crash with its stack would have; those in the kernel are left out.
 * The files together take the place of their programs' profiles for that model. On failure nothing is stored.
 * Call it outside a transaction. */
MUST_CHECK bool profile_import(struct store *store, const text_list *paths, struct profile_import *import,
                               struct error *error);
