/* The statistics of one cluster, label or host, on stdout. Each refreshes a stale snapshot, so call it
 * outside a transaction. Where there is no such thing it prints nothing, and clears `found`. */
#pragma once

#include "schema/store.h"

MUST_CHECK bool show_cluster_statistics(struct store *store, int64_t number, bool json, bool *found,
                                        struct error *error);
MUST_CHECK bool show_label_statistics(struct store *store, const char *label, bool json, bool *found,
                                      struct error *error);
/* Also takes the name of a physical host. */
MUST_CHECK bool show_host_statistics(struct store *store, const char *name, bool with_ci, bool json,
                                     bool *found, struct error *error);
