#include "ingest/queue/address.h"

#include "base/text.h"
#include "net/url.h"

#include <strings.h>

#define NAME_CHARACTERS ASCII_LETTERS DECIMAL_DIGITS "_-"

/* They are taken out of the URL, so that they also serve for the nodes that the cluster tells of. */
static void read_credentials(struct queue_address *address, const char *text, size_t length)
{
    size_t user = MIN(strcspn(text, ":"), length);
    address->user = url_decode(&address->arena, text, user);
    address->password =
        user < length ? url_decode(&address->arena, text + user + 1, length - user - 1) : NULL;
}

static bool read_server(struct queue_address *address, const char *url, struct error *error)
{
    bool tls = !strncasecmp(url, "tls://", 6);
    if (!tls && strncasecmp(url, "nats://", 7) != 0)
        return failure(error, "each URL must start with nats:// or tls://");
    if (address->count == QUEUE_MOST_SERVERS)
        return failure(error, "more than %d servers", QUEUE_MOST_SERVERS);
    const char *host = strstr(url, "://") + 3, *at_sign = strrchr(host, '@');
    if (at_sign) {
        read_credentials(address, host, at_sign - host);
        host = at_sign + 1;
    }
    size_t length = strcspn(host, "/");
    const char *name = host + length + (host[length] == '/');
    const char *port = host + (*host == '[' ? strcspn(host, "]") : 0);
    port += strcspn(port, ":/");
    if (!length || (*port == ':' && port + 1 + strspn(port + 1, DECIMAL_DIGITS) != host + length))
        return failure(error,
                       "each URL needs a host, and a port that is a number; write a comma in a password "
                       "as %%2C");
    if (name[strspn(name, NAME_CHARACTERS)] || strlen(name) > QUEUE_MOST_NAME)
        return failure(error, "a queue's name has up to %d letters, digits, '-' and '_'", QUEUE_MOST_NAME);
    if (*name && address->name && strcmp(name, address->name) != 0)
        return failure(error, "the URLs name different queues");
    address->name = *name ? name : address->name;
    address->tls |= tls;
    address->servers[address->count++] =
        arena_format(&address->arena, "%s://%.*s", tls ? "tls" : "nats", (int)length, host);
    return true;
}

bool queue_address_read(struct queue_address *address, const char *urls, struct error *error)
{
    char *rest = arena_copy(&address->arena, urls);
    for (const char *url; (url = strtok_r(rest, ", \t\r\n", &rest));)
        if (!read_server(address, url, error))
            return false;
    address->name = address->name ?: "epicore";
    return address->count || failure(error, "it needs a URL such as nats://HOST:4222");
}

void queue_address_release(struct queue_address *address)
{
    arena_release(&address->arena);
}

bool queue_check_urls(const char *urls, struct error *error)
{
    GUARD(queue_address_release) struct queue_address address = {0};
    return queue_address_read(&address, urls, error);
}
