/* What a job has come to, for its JUnit file and its summary. Crashes that are alike are one entry. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

/* The worst first. */
enum standing {
    STANDING_NEW,
    STANDING_REGRESSED,
    STANDING_UNCERTAIN, /* its core or its symbols are not enough to tell */
    STANDING_UNJUDGED,  /* a crash that no database has seen */
    STANDING_LEAK,
    STANDING_NO_CORE,
    STANDING_ERROR, /* of epicore's own work */
    STANDING_KNOWN,
    STANDING_EXPECTED,
    STANDING_COUNT
};

struct job_entry {
    enum standing standing;
    const char *title;   /* the signature, for a crash */
    const char *verdict; /* a sentence */
    /* These may be NULL. */
    const char *program, *stack, *cluster_id, *url;
    int64_t count;
};

struct job_entries {
    struct arena arena;
    VECTOR(struct job_entry *) list;
    struct map by_key;
    int64_t counts[STANDING_COUNT];
};
void job_entries_release(struct job_entries *entries);

/* Copies the strings. Whether it is the first of its kind. */
bool job_entries_add(struct job_entries *entries, struct job_entry entry);
/* Orders them by standing, then by title, so that a retried job writes the same files. */
void job_entries_sort(struct job_entries *entries);
/* "new", "no core", ... */
const char *standing_name(enum standing standing);
/* Appends "3 crashes: 1 new, 2 expected", or "no crashes". */
void job_entries_headline(const struct job_entries *entries, struct buffer *out);
