/* The steps of import_prometheus. */
#pragma once

#include "ingest/samples/exporter.h"
#include "net/http.h"

struct prometheus {
    struct service service; /* first, so that its `prepare` finds the rest */
    struct sample_import *import;
    struct http *http;
    const char *url, *token;
    const char *label; /* that tells its targets apart */
    json_t *targets;   /* a host's name to an array of that label's values */
    json_t *by_uname;  /* the same, for the names that UNAME_METRIC gives */
    json_t *by_stem;   /* a name's first part to an object whose keys are those of the two above */
};

/* server.c. The `data` of an answer; NULL on failure. `query` is encoded. */
json_t *prometheus_get(struct prometheus *server, const char *path, const char *query, struct error *error);
/* Fills in the targets that it has had between two times. */
MUST_CHECK bool prometheus_list_targets(struct prometheus *server, int64_t since, int64_t until,
                                        struct error *error);
/* The name by which it knows a host, or NULL. A name with a domain matches one without, if only one does. */
const char *prometheus_name_of(const struct prometheus *server, const char *host);

/* matrix.c. Adds a target's samples between two times to the import's batch. With a `nodename`, only those of
 * the scrapes that gave it: an address may have belonged to several hosts. */
MUST_CHECK bool prometheus_fetch(struct prometheus *server, const char *host, const char *target,
                                 const char *nodename, int64_t since, int64_t until, struct error *error);
