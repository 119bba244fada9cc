/* What a host is, as opposed to how it fares. */
#pragma once

#include "host/probe/probe.h"

struct identity {
    const char *cpu_model, *microcode, *kernel; /* NULL where unknown, as is `machine` */
    const char *machine; /* the same after a reboot, and another for a successor of the same name */
    struct maybe cpus, booted;
};

struct identity probe_identity(const struct probe *probe, struct arena *arena);
