#include "server/http/access.h"

#include "base/encoding.h"
#include "base/text.h"
#include "net/url.h"
#include "server/http/mount.h"
#include "server/http/peer.h"
#include "server/http/sessions.h"
#include "server/http/throttle.h"
#include "triage/trail.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <strings.h>

#define COOKIE "epicore_session"
#define SESSION_LIFE (14 * DAY)
#define NAME_COOKIE "epicore_name"
#define NAME_LIFE (365 * DAY)

static const char *without_port(struct arena *arena, const char *host)
{
    if (*host == '[')
        return arena_copy_span(arena, host + 1, strcspn(host + 1, "]"));
    size_t length = strcspn(host, ":");
    return arena_copy_span(arena, host, length - (length && host[length - 1] == '.'));
}

static bool is_own_name(struct exchange *exchange, const char *name)
{
    const struct server *server = exchange->server;
    struct arena *arena = &exchange->arena;
    struct in6_addr address;
    FOR_EACH (allowed, &server->options->allowed_hosts)
        if (!strcasecmp(name, without_port(arena, *allowed)))
            return true;
    return inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1 ||
           !strcasecmp(name, "localhost") ||
           !strcasecmp(name, without_port(arena, server->options->listen)) ||
           (server->url &&
            !strcasecmp(name, without_port(arena, strstr(url_origin(arena, server->url), "://") + 3)));
}

bool access_check_host(struct exchange *exchange)
{
    static const char IN_A_HOST[] = ASCII_LETTERS DECIMAL_DIGITS "-._:[]";
    const struct server *server = exchange->server;
    const char *host = exchange_header(exchange, "Host");
    if (!host)
        return true;
    if (host[strspn(host, IN_A_HOST)])
        return refuse(exchange, MHD_HTTP_BAD_REQUEST, "the Host header is malformed");
    bool any_name = !server->listener.is_loopback && !server->options->allowed_hosts.count;
    return any_name || is_own_name(exchange, without_port(&exchange->arena, host)) ||
           refuse(exchange, MHD_HTTP_MISDIRECTED_REQUEST,
                  "this service does not go by the name %s; start it with --url or --allow-host", host);
}

static bool is_from_here(struct exchange *exchange)
{
    const char *site = exchange_header(exchange, "Sec-Fetch-Site"),
               *origin = exchange_header(exchange, "Origin");
    const char *host = exchange_header(exchange, "Host"), *url = exchange->server->url;
    if (site)
        return !strcmp(site, "same-origin") || !strcmp(site, "none");
    if (!origin)
        return true;
    const char *authority = strstr(origin, "://");
    return (url && !strcasecmp(origin, url_origin(&exchange->arena, url))) ||
           (host && authority && !strcasecmp(authority + 3, host));
}

bool access_check_origin(struct exchange *exchange)
{
    return exchange_only_reads(exchange) || is_from_here(exchange) ||
           refuse(exchange, MHD_HTTP_FORBIDDEN, "another site's page cannot change anything here");
}

bool access_check_role(struct exchange *exchange, enum role needed)
{
    static const char *const TOKENS[] = {[ROLE_UPLOAD] = "the upload token or the full one",
                                         [ROLE_READ] = "the read token or the full one",
                                         [ROLE_FULL] = "the full token"};
    if (needed == ROLE_NONE || exchange->role == needed || exchange->role == ROLE_FULL)
        return true;
    if (exchange->role != ROLE_NONE)
        return refuse(exchange, MHD_HTTP_FORBIDDEN, "this token may not do that; it needs %s",
                      TOKENS[needed]);
    refuse(exchange, MHD_HTTP_UNAUTHORIZED, "%s",
           exchange_header(exchange, "Authorization")
               ? "the token is not one of this service's"
               : "this service needs a token, as 'Authorization: Bearer TOKEN'");
    /* Not Basic, which a browser would remember and send with any site's request. */
    answer_header(exchange, "WWW-Authenticate", "Bearer realm=\"epicore\"");
    return false;
}

/* In a time that tells nothing of either text, not even its length. */
static bool is_same_secret(const char *a, const char *b)
{
    uint8_t digests[2][SHA256_DIGEST_LENGTH];
    return a && b &&
           !CRYPTO_memcmp(SHA256((const uint8_t *)a, strlen(a), digests[0]),
                          SHA256((const uint8_t *)b, strlen(b), digests[1]), SHA256_DIGEST_LENGTH);
}

enum role role_of_token(const struct server *server, const char *token)
{
    enum role found = ROLE_NONE;
    for (enum role role = ROLE_UPLOAD; role < ROLE_COUNT; role++)
        if (is_same_secret(token, server->options->tokens[role]))
            found = role;
    return found;
}

static const char *sign(struct exchange *exchange, enum role role, const char *purpose, const char *text)
{
    const struct server *server = exchange->server;
    const char *token = server->options->tokens[role],
               *message = arena_format(&exchange->arena, "%s %s", purpose, text);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (!HMAC(EVP_sha256(), token ?: (const char *)server->secret,
              (int)(token ? strlen(token) : sizeof server->secret), (const uint8_t *)message, strlen(message),
              digest, NULL))
        abort();
    return hex_encode(digest, sizeof digest, arena_allocate(&exchange->arena, 2 * sizeof digest + 1, 1));
}

/* A cookie is END.NONCE.SIGNATURE. */
static const char *claim_of(struct exchange *exchange, const char *cookie)
{
    return arena_copy_span(&exchange->arena, cookie, (size_t)(strrchr(cookie, '.') - cookie));
}

static enum role role_of_session(struct exchange *exchange, const char *cookie)
{
    const char *signature = cookie ? strrchr(cookie, '.') : NULL;
    if (!signature || strtoll(cookie, NULL, 10) < time_now() / SECOND)
        return ROLE_NONE;
    const char *claim = claim_of(exchange, cookie);
    if (session_has_ended(exchange->server->ended_sessions, claim))
        return ROLE_NONE;
    for (enum role role = ROLE_READ; role < ROLE_COUNT; role++)
        if (exchange->server->options->tokens[role] &&
            is_same_secret(signature + 1, sign(exchange, role, "session", claim)))
            return role;
    return ROLE_NONE;
}

static const char *token_in(struct exchange *exchange, const char *header)
{
    char *words = text_trim(arena_copy(&exchange->arena, header + strcspn(header, " ")));
    size_t size;
    if (!strncasecmp(header, "Bearer ", 7))
        return words;
    bool basic = !strncasecmp(header, "Basic ", 6) && exchange_only_reads(exchange);
    const char *pair = basic ? base64_to_bytes(&exchange->arena, words, &size) : NULL;
    const char *colon = pair ? strchr(pair, ':') : NULL;
    return colon ? colon + 1 : NULL;
}

bool access_count_attempt(struct exchange *exchange, const char *secret, enum role role)
{
    const struct sockaddr *client =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    int64_t wait =
        throttle_try(exchange->server->throttle, client, secret, role != ROLE_NONE, time_monotonic());
    if (!wait)
        return true;
    refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
           "too many wrong tokens have come from this address; try again");
    answer_header(exchange, "Retry-After", arena_format(&exchange->arena, "%" PRId64, wait / SECOND + 1));
    return false;
}

bool access_identify(struct exchange *exchange, bool by_cookie_too)
{
    const char *header = exchange_header(exchange, "Authorization");
    const char *cookie = MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND, COOKIE);
    if (!exchange->server->options->tokens[ROLE_FULL]) {
        exchange->role = ROLE_FULL;
        return true;
    }
    const char *token = header ? token_in(exchange, header) : NULL;
    exchange->role = role_of_token(exchange->server, token);
    if (token && !access_count_attempt(exchange, token, exchange->role))
        return false;
    /* Even after a header, which may be meant for a proxy in front. */
    if (exchange->role || !by_cookie_too || !cookie)
        return true;
    exchange->role = role_of_session(exchange, cookie);
    exchange->session = exchange->role ? cookie : NULL;
    /* A forged cookie is a guess at the token that signs it. */
    return access_count_attempt(exchange, cookie, exchange->role);
}

/* A proxy asks for others, whoever runs it. */
static bool is_relayed(const struct exchange *exchange)
{
    static const char *const HEADERS[] = {"Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"};
    for (size_t i = 0; i < COUNT_OF(HEADERS); i++)
        if (exchange_header(exchange, HEADERS[i]))
            return true;
    return false;
}

bool access_sees_memory(const struct exchange *exchange)
{
    if (exchange->server->options->tokens[ROLE_FULL])
        return exchange->role == ROLE_FULL;
    return !is_relayed(exchange) && peer_is_owner(exchange_socket(exchange));
}

const char *csrf_token(struct exchange *exchange)
{
    return sign(exchange, exchange->role, "form", exchange->session ?: "");
}

bool csrf_matches(struct exchange *exchange, const char *sent)
{
    return is_same_secret(sent, csrf_token(exchange));
}

static void set_cookie(struct exchange *exchange, const char *name, const char *value, int64_t life)
{
    const char *mount = mount_path(exchange);
    bool is_secure = !strncasecmp(exchange_website(exchange), "https:", strlen("https:"));
    answer_header(exchange, "Set-Cookie",
                  arena_format(&exchange->arena,
                               "%s=%s; Path=%s; Max-Age=%" PRId64 "; HttpOnly; SameSite=Lax%s", name, value,
                               *mount ? mount : "/", life / SECOND, is_secure ? "; Secure" : ""));
}

void session_begin(struct exchange *exchange, enum role role)
{
    struct arena *arena = &exchange->arena;
    uint64_t nonce = 0;
    RAND_bytes((uint8_t *)&nonce, sizeof nonce);
    const char *claim =
        arena_format(arena, "%" PRId64 ".%" PRIx64, (time_now() + SESSION_LIFE) / SECOND, nonce);
    exchange->role = role;
    exchange->session = arena_format(arena, "%s.%s", claim, sign(exchange, role, "session", claim));
}

void session_send(struct exchange *exchange)
{
    set_cookie(exchange, COOKIE, exchange->session, SESSION_LIFE);
}

void session_finish(struct exchange *exchange)
{
    const char *cookie = MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND, COOKIE);
    struct error error;
    if (role_of_session(exchange, cookie) &&
        !session_end(exchange->server->ended_sessions, claim_of(exchange, cookie), &error))
        exchange_log(exchange, &error);
    set_cookie(exchange, COOKIE, "", 0);
}

static const char *as_name(struct exchange *exchange, const char *text)
{
    const char *name = text ? text_trim(utf8_copy(&exchange->arena, text, AUTHOR_MOST_BYTES)) : "";
    return *name ? name : NULL;
}

const char *access_proxy_user(struct exchange *exchange)
{
    const char *header = exchange->server->options->user_header;
    return header ? as_name(exchange, exchange_header(exchange, header)) : NULL;
}

const char *access_remembered_name(struct exchange *exchange)
{
    const char *cookie = MHD_lookup_connection_value(exchange->connection, MHD_COOKIE_KIND, NAME_COOKIE);
    return cookie ? as_name(exchange, url_decode(&exchange->arena, cookie, strlen(cookie))) : NULL;
}

void access_remember_name(struct exchange *exchange, const char *name)
{
    set_cookie(exchange, NAME_COOKIE, url_encode(&exchange->arena, as_name(exchange, name) ?: "", ""),
               NAME_LIFE);
}
