#include "cli/flags/server.h"

#include "cli/flags/reading.h"

const char *flag_server(const struct invocation *call)
{
    const char *url = flag_text(call, "server") ?: getenv("EPICORE_SERVER");
    return url && *url ? url : NULL;
}

struct client *flag_client(const struct invocation *call, const struct client_options *options)
{
    struct client_options own = options ? *options : (struct client_options){0};
    struct error error;
    if (!(own.url = flag_server(call)))
        return usage_error(call, "%s needs --server URL", call->command->name), NULL;
    if (!flag_http_options(call, &own.http))
        return NULL;
    struct client *client = client_new(&own, &error);
    if (!client)
        usage_error(call, "%s", error.message);
    return client;
}
