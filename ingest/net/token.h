/* Short-lived credentials, had in exchange for the identity token that Kubernetes keeps in a file. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "ingest/net/service.h"

struct lease {
    int64_t number;            /* counts the exchanges that succeeded */
    int64_t renew_at, ends_at; /* monotonic */
    int64_t failed_at;         /* likewise; a failure answers for the next moment's requests too */
    struct error failure;
};

/* Makes an exchange, and gives the lifetime of the new credentials. */
typedef bool lease_exchange(struct service *service, int64_t *lifetime, struct error *error);

/* Renews the credentials if that is due. True while there are usable ones. */
MUST_CHECK bool lease_keep(struct lease *lease, lease_exchange *exchange, struct service *service,
                           struct error *error);
/* The credentials of that number were refused. */
void lease_revoke(struct lease *lease, int64_t number);

/* Posts `form` followed by the file's token, and waits for the answer, whatever its status. */
MUST_CHECK bool token_post(const char *url, const char *form, const char *token_file, long *status,
                           struct buffer *answer, struct error *error);
