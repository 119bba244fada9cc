/* libmicrohttpd: takes each request through its checks and its body to its route's handler. */
#pragma once

#include "server/shared.h"

MUST_CHECK bool daemon_start(struct server *server, struct error *error);
/* Drops the connections, and waits for their handlers. */
void daemon_stop(struct server *server);
