/* A worker's calls to the service. Each waits for as long as the service is down or busy. */
#pragma once

#include "ingest/client/client.h"
#include "ingest/store/ledger.h"

struct service_link {
    struct client *client;
    void (*warn)(const char *message);
    bool down;
};

enum link_outcome {
    LINK_DONE,
    LINK_REFUSED, /* the data is to blame */
    LINK_BROKEN,  /* the token or the URL is wrong, something else answers, or a stop was asked for */
};

/* `answer` gets a new reference, and may be NULL. `error` is set unless it is done. */
enum link_outcome link_post(struct service_link *link, struct client_request request, json_t **answer,
                            struct error *error);
/* Fills in the ledger's entry for each of `count` sources. */
MUST_CHECK bool link_find(struct service_link *link, const char *const *sources, size_t count,
                          struct ledger_entry *entries, struct error *error);
