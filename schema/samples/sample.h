/* One reading of a host's counters, and its form as a line of JSON:
 *
 *     {"host": "node-7", "time": "2026-03-01T10:00:00Z", "boot_id": "6f1c...", "monotonic": 86400.25,
 *      "metrics": {"node_pressure_memory_stalled_seconds_total": 12.5}}
 *
 * Names, units and the spelling of labels are node_exporter's. A series whose name ends in _total is
 * cumulative, and the rest are gauges. */
#pragma once

#include "base/buffer.h"
#include "record/json.h"

enum { SAMPLE_MOST_METRICS = 10000, SAMPLE_MOST_TEXT = 1024 /* bytes in any name */ };

/* Starts a boot id that was made from the time of the boot. It is not compared with a real one. */
#define BOOT_BY_TIME "booted "

struct metric {
    const char *name; /* node_network_receive_drop_total{device="eth0"}, with the labels in sorted order */
    double value;     /* finite; leave out what is unknown */
};

/* The host's own row of the inventory, under the key "inventory". An agent sends it every few minutes, and
 * the host counts as alive until an hour after the last. */
struct self_description {
    int64_t from;        /* when it booted; 0 if unknown */
    const char *machine; /* what tells it from a successor of the same name; or NULL */
    const char *cpu_model;
    int64_t cpus;       /* 0 if unknown */
    const char *labels; /* the text of a JSON object of strings; or NULL */
};

/* It owns its list of metrics, and none of its text. */
struct sample {
    const char *host;
    int64_t time;           /* the wall clock */
    const char *boot_id;    /* or NULL */
    struct maybe monotonic; /* microseconds since the boot, on a clock that never steps */
    VECTOR(struct metric) metrics;
    const struct self_description *inventory; /* or NULL */
};
typedef VECTOR(struct sample) sample_list;

static inline void sample_add(struct sample *sample, const char *name, double value)
{
    *vector_add(&sample->metrics) = (struct metric){name, value};
}

void sample_release(struct sample *sample);
#define sample_release_guard sample_release
/* Releases each sample too. */
void sample_list_release(sample_list *samples);
#define sample_list_release_guard sample_list_release

/* Whether the store can take it: it has a host, and is within the limits. */
MUST_CHECK bool sample_check(const struct sample *sample, struct error *error);

/* Appends one line, with its newline. Every value reads back exactly. False past the buffer's limit. */
bool sample_write(const struct sample *sample, struct buffer *line);
/* Fills a zeroed sample, with its text in `arena`, and checks it. A value that is null, "NaN" or "N/A" is
 * left out. `defaults` may be NULL, or give the host, time and boot of an object that lacks them. */
MUST_CHECK bool sample_from_json(const json_t *object, const struct sample *defaults, struct arena *arena,
                                 struct sample *sample, struct error *error);
/* Parses JSON as collectors write it, with numbers of any size and bare NaN. NULL on failure. */
json_t *sample_json_load(const char *text, size_t size, struct error *error);
/* Both, from the text of one object. */
MUST_CHECK bool sample_parse(const char *text, size_t size, struct arena *arena, struct sample *sample,
                             struct error *error);
