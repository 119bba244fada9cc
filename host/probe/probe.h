/* Takes samples of a host's counters. docs/history.md lists them. Devices and cgroups are looked for anew
 * each time, so they may come and go. */
#pragma once

#include "host/probe/files.h"
#include "schema/samples/sample.h"

enum { PROBE_MOST_CGROUPS = 128, PROBE_MOST_NICS = 128 };

struct probe_options {
    const char *root;  /* the folder that holds proc and sys; NULL for "/" */
    const char *host;  /* NULL for this machine's name */
    text_list cgroups; /* paths in the v2 hierarchy, which may hold wildcards */
    text_list nics; /* patterns of network interfaces; none for all but the ends of containers and guests */
    void (*warn)(const char *message); /* of each thing that is missing, once; may be NULL */
};

struct pressure_file {
    const char *path; /* under the root */
    const char *resource;
};
typedef VECTOR(struct pressure_file) pressure_list;

struct probe {
    struct probe_options options;
    int root;
    const char *host, *boot_id;
    pressure_list pressure; /* the files of the latest sample */
    /* The rest belongs to this folder. */
    struct arena arena, latest;
    struct map said;
    struct open_counters counters;
    uint64_t samples;
    bool lacks_machine_checks;
};

/* What the options point to must outlive the probe. */
struct probe *probe_new(const struct probe_options *options, struct error *error);
void probe_free(struct probe *probe);
DEFINE_GUARD(struct probe *, probe_free)

/* Fills a zeroed sample, whose text holds until the next call. */
void probe_sample(struct probe *probe, struct sample *sample);
/* Warns, unless it has said the same before. */
void probe_say_once(struct probe *probe, const char *format, ...) PRINTF_LIKE(2, 3);
