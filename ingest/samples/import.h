/* Host history from files and from Prometheus. docs/history.md lists the formats. */
#pragma once

#include "ingest/samples/batch.h"
#include "schema/samples/samples.h"

#include <regex.h>

/* The series of node_exporter that are taken unless the user names others. */
#define USUAL_METRICS                                                                                  \
    "node_pressure_.*|node_(network|infiniband|mce)_.*_total|node_edac_(un)?correctable_errors_total|" \
    "node_memory_MemAvailable_bytes|node_load1"

struct sample_import {
    struct store *store;
    /* What a file does not say itself. Each may be NULL or 0. */
    const char *host, *cgroup;
    const char *resource; /* "cpu", "memory", "io" or "irq" */
    int64_t time;
    text_list path_patterns;
    const char *metrics;    /* a regular expression for node_exporter's names; NULL for the usual ones */
    const char *host_label; /* of Prometheus; NULL for "instance" */
    /* Hears of each thing that cannot be read, after `refused` has counted it. The rest is still imported. */
    void (*refuse)(const struct sample_import *import, const struct error *reason);

    struct sample_counts counts;
    int64_t refused;
    int64_t by_file_time; /* readings that had no better time than their file's */

    /* The rest belongs to this folder. */
    regex_t wanted;
    bool compiled;
    struct sample_batch batch;
};

/* Fails if `metrics` is wrong; it does not use the store. The caller has checked the other options. */
MUST_CHECK bool sample_import_start(struct sample_import *import, struct error *error);
/* Commits what is still held. */
MUST_CHECK bool sample_import_flush(struct sample_import *import, struct error *error);
void sample_import_release(struct sample_import *import);
#define sample_import_release_guard sample_import_release

/* A file, a folder of them, or "-" for standard input. Fails only if the store does. */
MUST_CHECK bool import_sample_files(struct sample_import *import, const char *path, struct error *error);

struct prometheus_options {
    const char *url;
    int64_t since, until; /* of the crashes */
    bool again;           /* fetch the hours that are stored, too */
    /* Results: the crashes' hosts that it knows and that it does not, and one of those. */
    int64_t found, unknown;
    char example[256];
};

/* The message leaves the URL out, since it may hold a password. */
MUST_CHECK bool prometheus_check_url(const char *url, struct error *error);
/* Fetches the hours around each stored crash. Fails if the store or the server does; what came before is
 * kept. */
MUST_CHECK bool import_prometheus(struct sample_import *import, struct prometheus_options *options,
                                  struct error *error);

/* For the files of this folder. */

MUST_CHECK bool sample_import_flush_if_full(struct sample_import *import, struct error *error);
/* Counts a thing that cannot be read, and tells `refuse` of it. */
void import_refuse(struct sample_import *import, const char *format, ...) PRINTF_LIKE(2, 3);
