/* The kernel's counters under node_exporter's names and units, for whoever reads them: live, or from saved
 * files. Names are made in `arena`. */
#pragma once

#include "schema/samples/names.h"
#include "schema/samples/sample.h"

/* Adds the lines of one pressure file. `resource` is "cpu", "memory", "io" or "irq", and `cgroup` is NULL for
 * the whole system. "some" becomes node_pressure_RESOURCE_waiting_seconds_total and the gauges
 * node_pressure_RESOURCE_waiting_avg{10,60,300}_ratio, from 0 to 1; "full" becomes the same with "stalled".
 * The system's "full" for the CPU means nothing, and is left out. False, with nothing added, unless the text
 * is one or two such lines, whole. */
MUST_CHECK bool sample_add_pressure(struct sample *sample, struct arena *arena, const char *resource,
                                    const char *cgroup, const char *text);

/* Adds an InfiniBand or RoCE counter by its name in sysfs or in `rdma statistic`. `port` is NULL for one of
 * the whole device. Data counters become bytes. What is no counter, such as `lifespan`, is left out, and so
 * is one that is stuck at its maximum. */
void sample_add_rdma(struct sample *sample, struct arena *arena, const char *device, const char *port,
                     const char *counter, uint64_t value);
