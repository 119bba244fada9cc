#include "server/http/daemon.h"

#include "base/stop.h"
#include "base/system/file.h"
#include "base/text.h"
#include "net/url.h"
#include "server/api/routes.h"
#include "server/http/access.h"
#include "server/http/mount.h"
#include "server/http/watchdog.h"
#include "server/work/readers.h"

#include <inttypes.h>
#include <strings.h>

/* For a request's line and headers, and then for the pieces of its body. */
#define CONNECTION_BYTES (256 * KIB)
#define MOST_TARGET_BYTES (96 * KIB)
#define MOST_HEADER_BYTES (32 * KIB)
/* A refused body up to this size is read first: many clients look for an answer only once they have sent it.
 */
#define MOST_DRAINED_BYTES (64 * MIB)

static struct watch *watch_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void note_connection(void *context, struct MHD_Connection *connection, void **watch,
                            enum MHD_ConnectionNotificationCode event)
{
    struct server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *watch =
            watch_add(server->watchdog,
                      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else if (*watch)
        watch_remove(TAKE(*watch));
}

static void *open_exchange(void *server, const char *target, struct MHD_Connection *connection)
{
    struct exchange *exchange = NEW(struct exchange);
    *exchange = (struct exchange){server, connection};
    exchange->target = arena_copy(&exchange->arena, target ?: "");
    exchange->server->under_way++;
    watch_enter(watch_of(connection), STAGE_HEADERS, 0);
    return exchange;
}

static void close_exchange(void *context, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode how)
{
    struct exchange *exchange = TAKE(*state);
    (void)context, (void)how;
    if (!exchange)
        return;
    watch_enter(watch_of(connection), STAGE_IDLE, 0);
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    spool_release(&exchange->spool);
    buffer_release(&exchange->text);
    vector_release(&exchange->query);
    arena_release(&exchange->arena);
    exchange->server->under_way--;
    free(exchange);
}

static uint64_t announced_size(const struct exchange *exchange)
{
    return strtoull(exchange_header(exchange, "Content-Length") ?: "0", NULL, 10);
}

static bool check_size(struct exchange *exchange, uint64_t size)
{
    uint64_t limit = route_body_limit(exchange);
    return size <= limit || refuse(exchange, MHD_HTTP_CONTENT_TOO_LARGE,
                                   "the body is larger than the limit of %" PRIu64 " bytes%s", limit,
                                   exchange->route->body == BODY_FILE ? "; see --upload-limit" : "");
}

static bool read_target(struct exchange *exchange)
{
    const char *target = exchange->target;
    size_t length = strcspn(target, "?");
    size_t head =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    exchange->path = utf8_copy(&exchange->arena, url_decode(&exchange->arena, target, length), length);
    mount_strip(exchange);
    if (strlen(target) > MOST_TARGET_BYTES ||
        !parameters_parse(&exchange->arena, target + length + !!target[length], &exchange->query))
        return refuse(exchange, MHD_HTTP_URI_TOO_LONG,
                      "the URL is longer than 96 KiB, or has more than %d parameters", MOST_PARAMETERS);
    if (head > strlen(target) + MOST_HEADER_BYTES)
        return refuse(exchange, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE,
                      "the headers are larger than 32 KiB");
    return (*target == '/' && !strstr(target, "%00")) ||
           refuse(exchange, MHD_HTTP_BAD_REQUEST, "the URL is malformed");
}

static bool prepare_for_body(struct exchange *exchange)
{
    const char *encoding = exchange_header(exchange, "Content-Encoding"),
               *type = exchange_header(exchange, "Content-Type");
    const char *transfer = exchange_header(exchange, "Transfer-Encoding");
    struct error error;
    if (transfer && (strcasecmp(transfer, "chunked") || exchange_header(exchange, "Content-Length")))
        return refuse(exchange, MHD_HTTP_BAD_REQUEST,
                      "give a Content-Length or 'Transfer-Encoding: chunked', not both or another");
    if (type && !strncasecmp(type, "multipart/", 10))
        return refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "send the file itself, as 'curl -T FILE' does, and not a multipart form");
    if (encoding && strcasecmp(encoding, "identity"))
        return refuse(exchange, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "no Content-Encoding is taken; a compressed core needs none");
    exchange->text.limit = route_body_limit(exchange) + 1;
    return check_size(exchange, announced_size(exchange)) &&
           (exchange->route->body < BODY_ROWS ||
            spool_open(&exchange->spool, exchange->server->spool_folder, &error) ||
            refuse(exchange, MHD_HTTP_INSUFFICIENT_STORAGE, "%s", error.message));
}

static bool admit(struct exchange *exchange)
{
    if (!read_target(exchange) || (strcmp(exchange->path, "/healthz") && !access_check_host(exchange)) ||
        !access_check_origin(exchange) || !route_find(exchange))
        return false;
    if (stop_requested())
        return refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the service is stopping");
    /* Only a form carries the proof that it came from one of these pages. */
    if (!access_identify(exchange, exchange_only_reads(exchange) || exchange->route->body == BODY_FORM))
        return false;
    return access_check_role(exchange, exchange->route->role) && route_check_query(exchange) &&
           prepare_for_body(exchange);
}

static bool take_body(struct exchange *exchange, const char *bytes, size_t size)
{
    struct error error;
    exchange->server->bytes_received += (int64_t)size;
    if (!check_size(exchange, exchange->received += size))
        return false;
    if (!exchange->spool.path)
        return buffer_append(&exchange->text, bytes, size);
    return spool_write(&exchange->spool, bytes, size, &error) ||
           refuse(exchange, MHD_HTTP_INSUFFICIENT_STORAGE, "%s", error.message);
}

static void run_handler(struct exchange *exchange)
{
    const struct route *route = exchange->route;
    struct readers *readers = exchange->server->readers;
    struct error error;
    if (exchange->spool.path && !spool_finish(&exchange->spool, &error))
        refuse(exchange, MHD_HTTP_INSUFFICIENT_STORAGE, "%s", error.message);
    else if (route->reads && !(exchange->reader = readers_borrow(readers, &error)))
        answer_fault(exchange, &error);
    else
        route->handle(exchange);
    if (TAKE(exchange->table))
        shared_table_return(exchange->server->table);
    readers_return(readers, TAKE(exchange->reader));
}

static void add_default_header(struct exchange *exchange, const char *name, const char *value)
{
    if (!MHD_get_response_header(exchange->response, name))
        answer_header(exchange, name, value);
}

static enum MHD_Result send_answer(struct exchange *exchange)
{
    spool_release(&exchange->spool);
    add_default_header(exchange, "Cache-Control", "no-store");
    answer_header(exchange, "Content-Security-Policy", WEBSITE_POLICY);
    answer_header(exchange, "X-Content-Type-Options", "nosniff");
    answer_header(exchange, "X-Frame-Options", "DENY");
    answer_header(exchange, "Referrer-Policy", "same-origin");
    answer_header(exchange, "Cross-Origin-Resource-Policy", "same-origin");
    if (exchange->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        answer_header(exchange, "Retry-After", "1");
    exchange->server->answers[exchange->status - FIRST_STATUS]++;
    watch_enter(watch_of(exchange->connection), STAGE_ANSWER, exchange->response_size);
    return MHD_queue_response(exchange->connection, exchange->status, exchange->response);
}

static enum MHD_Result discard_body(struct exchange *exchange)
{
    spool_release(&exchange->spool);
    watch_refuse(watch_of(exchange->connection), exchange->status, exchange->refusal);
    return MHD_YES;
}

static enum MHD_Result begin(struct exchange *exchange, const char *method)
{
    exchange->method = arena_copy(&exchange->arena, method);
    watch_enter(watch_of(exchange->connection), STAGE_BODY, 0);
    if (admit(exchange))
        return MHD_YES;
    bool at_once = exchange_header(exchange, "Expect") || announced_size(exchange) > MOST_DRAINED_BYTES;
    return at_once ? send_answer(exchange) : discard_body(exchange);
}

/* Called after the headers, for each piece of the body, and after the body. */
static enum MHD_Result advance(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *bytes, size_t *size,
                               void **state)
{
    struct exchange *exchange = *state;
    size_t piece = *size;
    (void)context, (void)path, (void)version;
    *size = 0;
    if (!exchange->method)
        return begin(exchange, method);
    if (exchange->response)
        return piece ? MHD_YES : send_answer(exchange);
    if (piece) {
        watch_enter(watch_of(connection), STAGE_BODY, piece);
        return take_body(exchange, bytes, piece) ? MHD_YES : discard_body(exchange);
    }
    watch_enter(watch_of(connection), STAGE_WORK, 0);
    run_handler(exchange);
    return send_answer(exchange);
}

static const char *read_pem(struct server *server, const char *path, struct error *error)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    return file_read(path, &text, error) ? arena_copy(&server->arena, text_skip_bom(buffer_text(&text)))
                                         : NULL;
}

bool daemon_start(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    const char *certificate = NULL, *key = NULL;
    if (options->key && (!(certificate = read_pem(server, options->certificate, error)) ||
                         !(key = read_pem(server, options->key, error))))
        return false;
    struct MHD_OptionItem tls[] = {{key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)key},
                                   {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)certificate},
                                   {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
                                   {MHD_OPTION_END}};
    unsigned flags =
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | (key ? MHD_USE_TLS : 0);
    // clang-format off
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, advance, NULL,
        MHD_OPTION_LISTEN_SOCKET, server->listener.fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, open_exchange, server,
        MHD_OPTION_NOTIFY_COMPLETED, close_exchange, NULL,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    // clang-format on
    server->listener.fd = -1;
    if (!server->daemon && key)
        return failure(error, "%s and %s are not a certificate and its unencrypted key, in PEM",
                       options->certificate, options->key);
    return server->daemon || failure_errno(error, "cannot start to serve");
}

void daemon_stop(struct server *server)
{
    if (server->daemon)
        MHD_stop_daemon(TAKE(server->daemon));
}
