/* Short-lived credentials, which are asked for when they are first needed and again before they end. */
#pragma once

#include "base/vector.h"
#include "net/request.h"

/* Where the credentials come from: a request, or a command. */
struct token_issuer {
    const char *name, *advice; /* for messages */
    const char *command;
    const char *url;
    const char *form;                 /* is posted, with the secret at its end */
    const char *header;               /* "Name: ", to be followed by the secret if there is one; or NULL */
    const char *secret, *secret_file; /* the file is read anew each time, since Kubernetes replaces it */
    const char *authorities;
    /* A metadata service or a sidecar, which no proxy can reach. */
    bool is_local;
    /* No variable says that it exists. If it has never answered, requests are anonymous. */
    bool is_guessed;
    int64_t timeout; /* 0 for the usual one */
};

struct token {
    struct token_issuer issuer; /* has no name if the service's credentials are fixed, or absent */
    /* Asks the issuer, and keeps the credentials. It sets `lifetime` if the issuer says. */
    bool (*obtain)(struct token *token, int64_t *lifetime, struct error *error);

    int64_t number;            /* counts the renewals that succeeded */
    int64_t renew_at, ends_at; /* monotonic */
    int64_t failed_at;         /* likewise; a failure answers for the next moment's requests too */
    struct error failure;
};

/* Renews the credentials if that is due, and waits for them. True if a request can be made. */
MUST_CHECK bool token_renew(struct token *token, struct error *error);
/* The credentials of that number were refused. False if no others can be had. */
bool token_revoke(struct token *token, int64_t number);

/* For `obtain`. Appends the issuer's answer. A refusal is an error that has the issuer's name for it. */
MUST_CHECK bool token_ask(const struct token_issuer *issuer, struct buffer *answer, struct error *error);
/* The same for a request that the caller has made up. */
MUST_CHECK bool token_send(const struct token_issuer *issuer, struct http_message *message,
                           struct buffer *answer, struct error *error);
#define TOKEN_MOST_ANSWER (64 * KIB)

/* Copies a credential into an array, if it is one line and fits. */
#define COPY_LINE(field, text) copy_line(field, sizeof(field), text)
bool copy_line(char *field, size_t size, const char *text);
