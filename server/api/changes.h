/* What the routes that change a cluster or a host share: the body's `by` and `revision`, and the answer to a
 * change that is stale. Each function refuses the request if it fails. */
#pragma once

#include "server/http/exchange.h"
#include "web/actions.h"
#include "web/address.h"

#define CHANGE_KEYS(...) ((const char *const[]){__VA_ARGS__, "by", "revision", NULL})
/* The body, which may be left out, as an object with only those keys. */
json_t *change_body(struct exchange *exchange, const char *const *keys);
/* A key that is a whole number from 0 up, null or absent. */
MUST_CHECK bool change_number(struct exchange *exchange, const json_t *body, const char *key,
                              struct maybe *value);

/* Runs one of web/actions.h on the writer. `kind` says whether the exchange's name is a cluster's or a
 * host's. */
typedef int change_job(struct action *action, void *context);
MUST_CHECK bool change_run(struct exchange *exchange, const json_t *body, enum page_kind kind,
                           change_job *job, void *context);
MUST_CHECK bool change_undo(struct exchange *exchange, enum page_kind kind);
