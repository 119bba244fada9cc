/* The kernel's counters under node_exporter's names. All text goes into `arena`. */
#pragma once

#include "schema/samples/sample.h"

struct series_label {
    const char *key, *value;
};

/* NAME{key="value",...}, escaped and in sorted order. A label whose value is NULL or empty is left out. */
const char *series_spelled(struct arena *arena, const char *name, const struct series_label *labels,
                           size_t count);

/* Adds the lines of a pressure file: node_pressure_RESOURCE_{waiting,stalled}_seconds_total, and the gauges
 * ..._avg10_ratio, _avg60_ratio and _avg300_ratio. `resource` is "cpu", "memory", "io" or "irq"; `cgroup` is
 * NULL for the whole system. False if a line is not such a file's, or there is none. */
bool sample_add_pressure(struct sample *sample, struct arena *arena, const char *resource, const char *cgroup,
                         const char *text);

/* Adds a counter by its name in sysfs or in `rdma statistic`. Data counters become bytes, and `lifespan` is
 * passed over. `port` is NULL for a counter of the whole device. */
void sample_add_rdma(struct sample *sample, struct arena *arena, const char *device, const char *port,
                     const char *counter, double value);

/* The value at which a series sticks, or 0 if it has none. */
double series_ceiling(const char *series);
/* Whether a series' name, less its labels, is `name`. */
bool series_is(const char *series, const char *name);
