/* The socket that the service listens on. */
#pragma once

#include "base/error.h"

#include <sys/socket.h>

struct listener {
    struct sockaddr_storage address;
    socklen_t size;
    bool is_loopback;
    int fd;
    char name[96]; /* "127.0.0.1:8080" or "[::1]:8080" */
};

/* `text` is HOST:PORT, [IPV6]:PORT, :PORT (every IPv4 address) or PORT (loopback). */
MUST_CHECK bool listener_resolve(struct listener *listener, const char *text, struct error *error);
/* Port 0 becomes a free one. A peer that takes nothing of an answer for `patience` is dropped. */
MUST_CHECK bool listener_open(struct listener *listener, int64_t patience, struct error *error);
