/* `agent`: samples a host at a steady pace, and at once when it stalls. One thread does it all. */
#pragma once

#include "host/agent/outlet.h"
#include "host/probe/probe.h"
#include "record/facts/facts.h"

struct agent_options {
    struct probe_options probe; /* its `warn` must be set, and also hears of each outage and its end */
    const struct facts *facts;  /* labels and a CPU model for the inventory */
    int64_t interval, send_interval;
    int64_t stall; /* for the triggers; 0 for none */
    int64_t count; /* of regular samples, after which it ends; 0 to go on until a stop is asked for */
    void (*show)(const struct sample *sample); /* may be NULL */
};

struct agent;
/* What the options point to must outlive it. */
struct agent *agent_new(const struct agent_options *options, struct error *error);
void agent_free(struct agent *agent);
DEFINE_GUARD(struct agent *, agent_free)

/* For the `tick` of the outlet's client, with the agent as its context: a slow service costs no samples. */
bool agent_tick(void *agent);
/* It outlasts any failure of the outlet. False if it took its count, and some were not stored or sent. */
bool agent_run(struct agent *agent, struct outlet *outlet);
