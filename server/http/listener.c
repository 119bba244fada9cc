#include "server/http/listener.h"

#include "base/text.h"

#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

static bool is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static void name_it(struct listener *listener)
{
    char host[80] = "", port[8] = "";
    bool six = listener->address.ss_family == AF_INET6;
    getnameinfo((struct sockaddr *)&listener->address, listener->size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->name, sizeof listener->name, "%s%s%s:%s", six ? "[" : "", host, six ? "]" : "", port);
}

/* "localhost" may mean both, and clients that know only one know IPv4. */
static const struct addrinfo *prefer_ipv4(const struct addrinfo *found)
{
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        if (each->ai_family == AF_INET)
            return each;
    return found;
}

bool listener_resolve(struct listener *listener, const char *text, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    size_t bracket = *text == '[' && colon > text + 1 && colon[-1] == ']';
    const char *host = !colon          ? "127.0.0.1"
                       : colon == text ? "0.0.0.0"
                                       : arena_copy_span(&arena, text + bracket, colon - text - 2 * bracket);
    int64_t number;
    if (!text_to_integer(port, &number) || number < 0 || number > UINT16_MAX ||
        (!bracket && strchr(host, ':')))
        return failure(error, "--listen needs HOST:PORT, as in 127.0.0.1:8080 or [::1]:8080, not '%s'", text);
    struct addrinfo *found;
    int fault = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (fault)
        return failure(error, "--listen %s: %s", text, gai_strerror(fault));
    const struct addrinfo *chosen = prefer_ipv4(found);
    *listener = (struct listener){.size = chosen->ai_addrlen, .fd = -1};
    memcpy(&listener->address, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    listener->is_loopback = is_loopback(&listener->address);
    name_it(listener);
    return true;
}

bool listener_open(struct listener *listener, int64_t patience, struct error *error)
{
    struct sockaddr *address = (struct sockaddr *)&listener->address;
    int yes = 1, milliseconds = (int)MIN(patience / 1000, INT_MAX);
    int fd = listener->fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) ||
        bind(fd, address, listener->size) || listen(fd, SOMAXCONN) ||
        getsockname(fd, address, &listener->size))
        return failure_errno(error, "cannot listen on %s", listener->name);
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
    name_it(listener);
    return true;
}
