/* Short-lived credentials, had in exchange for the identity token that Kubernetes keeps in a file. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "net/service.h"

/* What a service makes of the answer to an exchange. */
struct grant {
    int64_t lifetime; /* of the new credentials; 0 if it does not say */
    const char *code; /* the issuer's name for its refusal; or NULL */
};

struct token_exchange {
    const char *file;            /* of the identity token; NULL if the service has other credentials */
    const char *url, *form;      /* the token is posted at the end of the form */
    const char *issuer, *advice; /* for the message after a refusal */
    /* Gives the service the credentials in the answer. False if it has none. */
    bool (*read_grant)(struct service *service, const struct buffer *answer, struct arena *arena,
                       struct grant *grant);

    int64_t number;            /* counts the exchanges that succeeded */
    int64_t renew_at, ends_at; /* monotonic */
    int64_t failed_at;         /* likewise; a failure answers for the next moment's requests too */
    struct error failure;
};

/* Renews the credentials if that is due, and waits for them. True while there are usable ones. */
MUST_CHECK bool token_renew(struct token_exchange *exchange, struct service *service, struct error *error);
/* The credentials of that number were refused. */
void token_revoke(struct token_exchange *exchange, int64_t number);
