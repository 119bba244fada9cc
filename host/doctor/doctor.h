/* `doctor`: why this host would not produce usable cores, and how to mend that. It changes nothing. */
#pragma once

#include "ingest/client/client.h"

enum health {
    HEALTH_OK,
    HEALTH_NOTE,    /* something optional is lacking */
    HEALTH_WARNING, /* some crashes will be lost, or harder to explain */
    HEALTH_PROBLEM, /* no usable cores, or they go nowhere */
};
const char *health_name(enum health health);

struct diagnosis {
    const char *check; /* a stable name */
    enum health health;
    const char *finding, *cure; /* no cure for what is well */
};

struct doctor_options {
    const char *root; /* the folder that holds proc, sys and etc; NULL for "/" */
    int64_t pid;      /* whose limits and program count; 0 for this process's limits */
    text_list programs, symbols;
    const char *db;        /* looked at if it exists */
    struct client *client; /* or NULL */
    void (*show)(const struct diagnosis *diagnosis, const void *context);
    const void *context;
};

/* Shows each diagnosis as it is made, and gives the worst. False if the root or the process is not there. */
MUST_CHECK bool doctor_examine(const struct doctor_options *options, enum health *worst, struct error *error);
