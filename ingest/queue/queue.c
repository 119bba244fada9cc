#include "ingest/queue/queue.h"

#include "base/backoff.h"
#include "base/system/environment.h"
#include "base/time.h"

enum { REPLICAS = 3, REQUEST_MS = 2000, PING_MS = 5000, RECONNECT_MS = 500 };

DEFINE_GUARD(natsOptions *, natsOptions_Destroy)
DEFINE_GUARD(jsStreamInfo *, jsStreamInfo_Destroy)

static const char *last_words(natsStatus status)
{
    const char *words = nats_GetLastError(NULL), *place_end = words ? strstr(words, "): ") : NULL;
    return place_end && *words == '(' ? place_end + 3 : natsStatus_GetText(status);
}

const char *queue_denial(const struct queue *queue)
{
    const char *words = NULL;
    if (queue->connection)
        natsConnection_GetLastError(queue->connection, &words);
    return words && strcasestr(words, "permissions violation") ? words : NULL;
}

bool queue_is_closed(const struct queue *queue, struct error *error)
{
    if (!natsConnection_IsClosed(queue->connection))
        return false;
    error_set(error, "%s: the server has closed the connection; check the credentials", queue->where);
    return true;
}

static const char *cause_of(const struct queue *queue, natsStatus status, jsErrCode code)
{
    if (code == JSNotEnabledErr || code == JSNotEnabledForAccountErr || status == NATS_NO_RESPONDERS)
        return "JetStream does not answer; start nats-server with --jetstream, and enable it for the account";
    if (code == JSClusterNoPeersErr)
        return "it needs three nodes that are up; for a smaller cluster, make the stream yourself";
    if (!queue_fault_is_transient(status, code))
        return last_words(status);
    if (queue->connection && natsConnection_IsReconnecting(queue->connection))
        return "no server answers";
    return queue_denial(queue) ?: "JetStream has no leader; most of the cluster's nodes must be up";
}

bool queue_fail(const struct queue *queue, const char *doing, natsStatus status, jsErrCode code,
                struct error *error)
{
    return failure(error, "%s: cannot %s: %s", queue->where, doing, cause_of(queue, status, code));
}

bool queue_fault_is_transient(natsStatus status, jsErrCode code)
{
    return status == NATS_TIMEOUT || status == NATS_CONNECTION_DISCONNECTED ||
           status == NATS_INSUFFICIENT_BUFFER || code == JSClusterNotAvailErr ||
           code == JSClusterIncompleteErr || code == JSClusterNotLeaderErr || code == JSStreamOfflineErr ||
           code == JSConsumerOfflineErr;
}

static bool set_identity(natsOptions *options, struct queue_address *address, struct error *error)
{
    struct arena *arena = &address->arena;
    const char *user = address->user ?: setting(arena, "NATS_USER", NULL);
    const char *password = address->user ? address->password : setting(arena, "NATS_PASSWORD", NULL);
    const char *token = password ? NULL : address->user ?: setting(arena, "NATS_TOKEN", NULL);
    const char *creds = setting(arena, "NATS_CREDS", NULL), *authorities = setting(arena, "NATS_CA", NULL);
    const char *cert = setting(arena, "NATS_CERT", NULL), *key = setting(arena, "NATS_KEY", NULL);
    natsStatus status;
    if (user && password)
        natsOptions_SetUserInfo(options, user, password);
    if (token)
        natsOptions_SetToken(options, token);
    if (creds && (status = natsOptions_SetUserCredentialsFromFiles(options, creds, NULL)))
        return failure(error, "NATS_CREDS: %s", last_words(status));
    if ((address->tls || authorities || cert) && (status = natsOptions_SetSecure(options, true)))
        return failure(error, "cannot use TLS: %s", last_words(status));
    if (authorities && natsOptions_LoadCATrustedCertificates(options, authorities))
        return failure(error, "NATS_CA: %s is not a readable file of certificates in PEM", authorities);
    if (cert && natsOptions_LoadCertificatesChain(options, cert, key ?: cert))
        return failure(error, "NATS_CERT and NATS_KEY do not name a readable certificate and its key in PEM");
    return true;
}

/* The library would print these; queue_fail reads the last one when something has failed. */
static void ignore_error(natsConnection *connection UNUSED, natsSubscription *subscription UNUSED,
                         natsStatus status UNUSED, void *context UNUSED)
{
}

static bool connect_to(struct queue *queue, struct queue_address *address, struct error *error)
{
    GUARD(natsOptions_Destroy) natsOptions *options = NULL;
    natsStatus status =
        natsOptions_Create(&options) ?: natsOptions_SetServers(options, address->servers, address->count);
    if (status)
        return queue_fail(queue, "connect", status, 0, error);
    if (!set_identity(options, address, error))
        return false;
    natsOptions_SetName(options, "epicore");
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, RECONNECT_MS);
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetWriteDeadline(options, 2 * (int64_t)PING_MS);
    natsOptions_SetErrorHandler(options, ignore_error, NULL);
    if (!(status = natsConnection_Connect(&queue->connection, options)))
        return true;
    const char *advice = status == NATS_CONNECTION_AUTH_FAILED
                             ? "; set NATS_USER and NATS_PASSWORD, NATS_TOKEN or NATS_CREDS"
                         : status == NATS_SSL_ERROR ? "; check NATS_CA and the host's name"
                                                    : "";
    return failure(error, "%s: cannot connect: %s%s", queue->where, last_words(status), advice);
}

static void count_answer(jsCtx *jetstream UNUSED, natsMsg *message, jsPubAck *accepted, jsPubAckErr *refusal,
                         void *context)
{
    struct queue *queue = context;
    if (accepted) {
        queue->accepted++;
    } else {
        queue->refusal = refusal->ErrCode;
        queue->refused++;
    }
    natsMsg_Destroy(message);
}

struct queue *queue_open(const char *urls, struct error *error)
{
    GUARD(queue_address_release) struct queue_address address = {0};
    if (!queue_address_read(&address, urls, error))
        return NULL;
    GUARD(queue_close) struct queue *queue = NEW(struct queue);
    snprintf(queue->name, sizeof queue->name, "%s", address.name);
    snprintf(queue->subject, sizeof queue->subject, "%s.tickets", address.name);
    snprintf(queue->where, sizeof queue->where, "%s%s", address.servers[0], address.count > 1 ? ",..." : "");
    if (!connect_to(queue, &address, error))
        return NULL;
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = REQUEST_MS;
    options.PublishAsync.AckHandler = count_answer;
    options.PublishAsync.AckHandlerClosure = queue;
    natsStatus status = natsConnection_JetStream(&queue->jetstream, queue->connection, &options);
    return status ? queue_fail(queue, "use JetStream", status, 0, error), NULL : TAKE(queue);
}

void queue_close(struct queue *queue)
{
    if (!queue)
        return;
    if (queue->connection && natsConnection_Status(queue->connection) == NATS_CONN_STATUS_CONNECTED)
        natsConnection_FlushTimeout(queue->connection, REQUEST_MS);
    jsCtx_Destroy(queue->jetstream);
    natsConnection_Destroy(queue->connection);
    /* Its threads may still be counting. */
    nats_CloseAndWait(5 * (int64_t)REQUEST_MS);
    free(queue);
}

static natsStatus add_stream(struct queue *queue, jsStreamInfo **info, jsErrCode *code)
{
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = queue->name;
    config.Description = "cores that epicore's workers have yet to read";
    config.Subjects = (const char *[]){queue->subject};
    config.SubjectsLen = 1;
    config.Retention = js_WorkQueuePolicy;
    config.Storage = js_FileStorage;
    config.Replicas = REPLICAS;
    natsStatus status = js_AddStream(info, queue->jetstream, &config, NULL, code);
    if (*code != JSStreamReplicasNotSupportedErr)
        return status;
    config.Replicas = 1;
    return js_AddStream(info, queue->jetstream, &config, NULL, code);
}

/* Just after its start, a cluster does not know all its nodes, and a rival's new stream has no leader. */
static bool may_settle(natsStatus status, jsErrCode code)
{
    return queue_fault_is_transient(status, code) || code == JSClusterNoPeersErr ||
           code == JSInsufficientResourcesErr || code == JSStreamNameExistErr;
}

bool queue_ensure(struct queue *queue, int64_t patience, struct queue_state *state, struct error *error)
{
    struct backoff backoff = BACKOFF_WATCHFUL;
    for (int64_t deadline = time_monotonic() + patience;;) {
        GUARD(jsStreamInfo_Destroy) jsStreamInfo *info = NULL;
        jsErrCode code = 0;
        natsStatus status = js_GetStreamInfo(&info, queue->jetstream, queue->name, NULL, &code);
        if (status == NATS_NOT_FOUND)
            status = add_stream(queue, &info, &code);
        if (!status && info->Config->Retention != js_WorkQueuePolicy)
            return failure(error, "%s: the stream '%s' is not a work queue; end the URL with another /NAME",
                           queue->where, queue->name);
        if (!status) {
            *state = (struct queue_state){info->State.Msgs, info->Created};
            return true;
        }
        if (!may_settle(status, code) || queue_denial(queue) || !backoff_sleep(&backoff, deadline))
            return queue_fail(queue, "open the stream", status, code, error);
    }
}
