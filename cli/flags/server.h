/* The flag of the commands that talk to the service. */
#pragma once

#include "cli/command.h"
#include "ingest/client/client.h"

// clang-format off
#define SERVER_FLAG \
    {"server", "URL", "the epicore service (default: $EPICORE_SERVER); its token is $EPICORE_TOKEN"}
// clang-format on

/* --server, or else $EPICORE_SERVER; NULL if neither is set. */
const char *flag_server(const struct invocation *call);
/* A client of that server, which heeds --retries and --timeout where the command has them. `options` may
 * bring a `tick`, or be NULL. Without a server, or on a bad value, it prints a usage error and returns NULL:
 * then return EXIT_USAGE. */
struct client *flag_client(const struct invocation *call, const struct client_options *options);
