/* For probe.c: each adds one kind of counter to a sample, with its names in the probe's `latest`. */
#pragma once

#include "host/probe/probe.h"
#include "schema/samples/kernel.h"

void probe_pressure(struct probe *probe, struct sample *sample);
void probe_netdev(struct probe *probe, struct sample *sample);
void probe_rdma(struct probe *probe, struct sample *sample);
void probe_edac(struct probe *probe, struct sample *sample);
void probe_machine_checks(struct probe *probe, struct sample *sample);

/* As kernel_count, of a file in a folder under the root. */
bool probe_count(struct probe *probe, const char *folder, const char *name, uint64_t *count);
/* A path under the root, as the user would spell it. */
const char *probe_path(struct probe *probe, const char *path);
