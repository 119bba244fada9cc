/* PSI triggers: the kernel wakes the agent when tasks have stalled, so that a short stall between two samples
 * is recorded at once. */
#pragma once

#include "host/probe/probe.h"

#include <signal.h>

enum { MOST_TRIGGERS = 64 };

struct triggers;
/* A trigger fires when its tasks stall for `stall` within one second; or within two, where the kernel allows
 * no less without CAP_SYS_RESOURCE. */
struct triggers *triggers_new(int64_t stall);
void triggers_free(struct triggers *triggers);
DEFINE_GUARD(struct triggers *, triggers_free)

/* Registers a trigger on each pressure file of the probe's latest sample that has none. The probe says once
 * why one cannot be had. It writes to nothing but the kernel's own files. */
void triggers_follow(struct triggers *triggers, struct probe *probe);

/* Waits as ppoll does. True if a stall has begun that is worth a sample of its own. One that goes on is left
 * to the regular samples, and no more than a few a minute are reported. */
bool triggers_wait(struct triggers *triggers, int64_t timeout, const sigset_t *mask);
