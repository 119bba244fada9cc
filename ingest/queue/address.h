/* Where a queue is: "nats://[USER:PASSWORD@]HOST[:PORT][,nats://...][/NAME]". tls:// demands TLS. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum { QUEUE_MOST_SERVERS = 32, QUEUE_MOST_NAME = 64 };

struct queue_address {
    struct arena arena;
    const char *servers[QUEUE_MOST_SERVERS]; /* without credentials */
    int count;
    const char *name;
    const char *user, *password; /* either may be NULL; a user alone is a token */
    bool tls;
};

/* Fills a zeroed address. No error quotes the URLs: a misspelled one can hold a password anywhere. */
MUST_CHECK bool queue_address_read(struct queue_address *address, const char *urls, struct error *error);
void queue_address_release(struct queue_address *address);
#define queue_address_release_guard queue_address_release

MUST_CHECK bool queue_check_urls(const char *urls, struct error *error);
