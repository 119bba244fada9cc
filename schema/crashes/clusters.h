/* Clusters: one for each signature ever seen. When the last crash leaves one, its id becomes an alias of the
 * cluster that took most of them. */
#pragma once

#include "record/record.h"
#include "schema/store.h"

enum { CLUSTER_ID_SIZE = 65 };

/* The live cluster with this id, alias, or start of either; 0 if none. A prefix of several is an error, and
 * the only one that leaves `number` not 0. */
MUST_CHECK bool cluster_find(struct store *store, const char *id, int64_t *number, struct error *error);
/* Moves a number on to the live cluster, if it has become an alias since it was found. */
MUST_CHECK bool cluster_now(struct store *store, int64_t *number, struct error *error);
MUST_CHECK bool cluster_id_of(struct store *store, int64_t number, char id[CLUSTER_ID_SIZE],
                              struct error *error);
MUST_CHECK bool cluster_id_of_crash(struct store *store, int64_t crash, char id[CLUSTER_ID_SIZE],
                                    struct error *error);

/* The rest is for crash_put. */

/* Where a crash is counted. */
struct membership {
    int64_t cluster, label;
    struct maybe time;
};

/* The number of a signature's row, live or not. The first gives 0 if it has none, and the second adds one. */
MUST_CHECK bool signature_find(struct store *store, const char *signature, int64_t *number,
                               struct error *error);
MUST_CHECK bool signature_number(struct store *store, const char *signature, int64_t *number,
                                 struct error *error);
/* The cluster of a signature, made or revived for a crash that is about to join it. */
MUST_CHECK bool cluster_for(struct store *store, const char *signature, int64_t *number, bool *is_new,
                            struct error *error);
/* Keeps the rollups and aliases in step with a crash. `from` is NULL for a new one. */
MUST_CHECK bool cluster_count(struct store *store, const struct membership *from, const struct membership *to,
                              struct error *error);
