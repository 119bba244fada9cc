/* A verdict in words that an operator can check, and paste into a ticket. */
#pragma once

#include "base/buffer.h"
#include "epidemiology/hosts/verdicts.h"

#define ENDED_ADVICE \
    "If it was a virtual machine, send the provider its name and times; if not, have it tested."

/* It has room for MOST_REASONS. */
struct reasons {
    struct host_reason *items;
    size_t count;
    struct arena *arena;
};

struct reasons reasons_new(struct arena *arena);
/* Why a machine is suspect or watched. */
void explain_suspicion(struct reasons *reasons, const struct assessment *assessment);
/* "(3 misaligned-stack, 1 bit-flip), in a, b, c and d" */
void describe_exhibits(struct buffer *text, const exhibit_list *exhibits);
/* What to do about a suspect machine, given whether any of it is still in service. */
void tell_repair(struct buffer *text, const struct assessment *assessment, bool in_service);

static inline bool still_runs(const struct verdicts *verdicts, const struct life *life)
{
    return end_of(verdicts, life) > time_now();
}
