/* node_exporter's series, as its text and Prometheus give them. */
#pragma once

#include "ingest/samples/import.h"

#define BOOT_TIME_METRIC "node_boot_time_seconds"
#define TIME_METRIC "node_time_seconds"
#define UNAME_METRIC "node_uname_info"

struct exported_label {
    const char *key, *value;
};

/* Its text is in an arena. */
struct exported {
    const char *name;
    VECTOR(struct exported_label) labels;
    double value;
    int64_t time; /* 0 if it has none */
};

/* Reads one line of the text format, or of OpenMetrics. Replaces the contents of `exported`. */
MUST_CHECK bool exported_parse(const char *line, struct arena *arena, struct exported *exported,
                               struct error *error);
/* NULL if it lacks the label. */
const char *exported_label(const struct exported *exported, const char *key);

/* Prometheus adds its target's labels to every series. They are all that some series have: this notes them.
 */
void learn_target_labels(const struct exported *exported, struct map *target_labels);
/* The name under which to store it, without its target's labels; NULL if it is not wanted. */
const char *exported_series(const struct sample_import *import, struct exported *exported,
                            const struct map *target_labels, struct arena *arena);

/* From the value of BOOT_TIME_METRIC. */
const char *boot_id_at(struct arena *arena, double boot_time);
/* "node-7" from "node-7:9100". */
const char *without_port(struct arena *arena, const char *instance);
