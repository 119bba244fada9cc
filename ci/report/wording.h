/* The entry that tells of a crash. Its text lives in the arena, or belongs to what it tells of. */
#pragma once

#include "ci/judgement.h"
#include "ci/report/entries.h"

struct job_entry entry_of_crash(struct arena *arena, const struct ci_judgement *judgement);

/* A process that a signal killed, and that left no core. */
struct coreless {
    const char *program, *signal; /* either may be NULL */
    int64_t pid;                  /* 0 if unknown */
    const char *reason;           /* why there is none; NULL for a signal that never dumps */
    const char *excuse;           /* the pattern by which it was expected; or NULL */
};
struct job_entry entry_of_coreless(struct arena *arena, const struct coreless *death);
