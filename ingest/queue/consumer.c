#include "ingest/queue/consumer.h"

#include "base/backoff.h"
#include "base/system/lock.h"
#include "base/time.h"
#include "base/vector.h"

#define DURABLE "workers"
#define DEFAULT_ACK_WAIT (30 * SECOND)
#define START_PATIENCE MINUTE
enum { MOST_AT_ONCE = 64, FETCH_MS = 250, MOST_WORKERS = 4096, MOST_UNSETTLED = 1 << 20 };

DEFINE_GUARD(jsConsumerInfo *, jsConsumerInfo_Destroy)
DEFINE_GUARD(jsMsgMetaData *, jsMsgMetaData_Destroy)

struct consumer {
    struct queue *queue;
    natsSubscription *subscription;
    int64_t ack_wait;
    pthread_t puller, extender;
    /* The rest is under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t changed, ending;
    VECTOR(struct lease *) leases; /* oldest first */
    size_t taken, wanted;          /* the first `taken` have been handed out */
    int64_t extend_every;
    enum consumer_state state;
    struct error trouble;
    bool running;
};

/* Deliveries are not limited here: the worker counts them, so that it can tell the service what it gives up.
 */
static natsStatus find_or_add(struct consumer *consumer, jsConsumerInfo **info, jsErrCode *code)
{
    const struct queue *queue = consumer->queue;
    natsStatus status = js_GetConsumerInfo(info, queue->jetstream, queue->name, DURABLE, NULL, code);
    if (status != NATS_NOT_FOUND)
        return status;
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = DURABLE;
    config.AckPolicy = js_AckExplicit;
    config.AckWait = 1000 * (consumer->ack_wait ?: DEFAULT_ACK_WAIT);
    config.MaxAckPending = MOST_UNSETTLED;
    config.MaxWaiting = MOST_WORKERS;
    return js_AddConsumer(info, queue->jetstream, queue->name, &config, NULL, code);
}

static natsStatus subscribe(struct consumer *consumer, jsErrCode *code)
{
    const struct queue *queue = consumer->queue;
    GUARD(jsConsumerInfo_Destroy) jsConsumerInfo *info = NULL;
    natsStatus status = find_or_add(consumer, &info, code);
    if (!status && consumer->ack_wait && info->Config->AckWait != 1000 * consumer->ack_wait) {
        info->Config->AckWait = 1000 * consumer->ack_wait;
        status = js_UpdateConsumer(NULL, queue->jetstream, queue->name, info->Config, NULL, code);
    }
    if (status)
        return status;
    consumer->extend_every = info->Config->AckWait / 1000 / 4;
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = queue->name;
    options.Consumer = DURABLE;
    return js_PullSubscribe(&consumer->subscription, queue->jetstream, queue->subject, DURABLE, NULL,
                            &options, code);
}

/* Silence may be an empty queue, a cluster without a leader, or a stream that is gone. */
static enum consumer_state look(struct consumer *consumer, struct error *trouble)
{
    struct queue *queue = consumer->queue;
    if (queue_is_closed(queue, trouble))
        return CONSUMER_CLOSED;
    if (natsConnection_IsReconnecting(queue->connection))
        return queue_fail(queue, "read the queue", NATS_CONNECTION_DISCONNECTED, 0, trouble),
               CONSUMER_TROUBLED;
    GUARD(jsConsumerInfo_Destroy) jsConsumerInfo *info = NULL;
    struct queue_state stream;
    jsErrCode code = 0;
    natsStatus status = find_or_add(consumer, &info, &code);
    if (code == JSStreamNotFoundErr)
        return queue_ensure(queue, 0, &stream, trouble) ? CONSUMER_BUSY : CONSUMER_TROUBLED;
    if (status)
        return queue_fail(queue, "read the queue", status, code, trouble), CONSUMER_TROUBLED;
    LOCKED(&consumer->lock);
    consumer->extend_every = info->Config->AckWait / 1000 / 4;
    return info->NumPending || info->NumAckPending ? CONSUMER_BUSY : CONSUMER_EMPTY;
}

static void add_leases(struct consumer *consumer, natsMsgList *list)
{
    LOCKED(&consumer->lock);
    for (int i = 0; i < list->Count; i++) {
        GUARD(jsMsgMetaData_Destroy) jsMsgMetaData *meta = NULL;
        if (natsMsg_GetMetaData(&meta, list->Msgs[i]))
            continue;
        natsMsg *message = TAKE(list->Msgs[i]);
        struct lease *lease = *vector_add(&consumer->leases) = NEW(struct lease);
        *lease = (struct lease){natsMsg_GetData(message), natsMsg_GetDataLength(message),
                                meta->Sequence.Stream, meta->NumDelivered, message};
    }
    consumer->state = CONSUMER_BUSY;
    pthread_cond_broadcast(&consumer->changed);
}

/* 0 once the consumer is ending. */
static size_t await_room(struct consumer *consumer)
{
    LOCKED(&consumer->lock);
    while (consumer->running && consumer->leases.count >= consumer->wanted)
        pthread_cond_wait(&consumer->changed, &consumer->lock);
    return consumer->running ? MIN(consumer->wanted - consumer->leases.count, MOST_AT_ONCE) : 0;
}

static void *pull(void *context)
{
    struct consumer *consumer = context;
    for (size_t room; (room = await_room(consumer));) {
        natsMsgList list = {0};
        natsStatus status = natsSubscription_Fetch(&list, consumer->subscription, (int)room, FETCH_MS, NULL);
        if (!status) {
            add_leases(consumer, &list);
            natsMsgList_Destroy(&list);
            continue;
        }
        struct error trouble = {""};
        enum consumer_state state = look(consumer, &trouble);
        LOCKED(&consumer->lock);
        consumer->state = state;
        consumer->trouble = trouble;
        if (status != NATS_TIMEOUT && consumer->running)
            condition_wait(&consumer->ending, &consumer->lock, FETCH_MS * SECOND / 1000);
    }
    nats_ReleaseThreadMemory();
    return NULL;
}

static void *extend(void *context)
{
    struct consumer *consumer = context;
    LOCKED(&consumer->lock);
    while (consumer->running) {
        condition_wait(&consumer->ending, &consumer->lock, MAX(consumer->extend_every, SECOND / 10));
        FOR_EACH (lease, &consumer->leases)
            natsMsg_InProgress((*lease)->message, NULL);
    }
    nats_ReleaseThreadMemory();
    return NULL;
}

static bool subscribe_patiently(struct consumer *consumer, struct error *error)
{
    struct queue_state stream;
    struct backoff backoff = BACKOFF_WATCHFUL;
    for (int64_t deadline = time_monotonic() + START_PATIENCE;;) {
        jsErrCode code = 0;
        if (!queue_ensure(consumer->queue, deadline - time_monotonic(), &stream, error))
            return false;
        natsStatus status = subscribe(consumer, &code);
        if (!status)
            return true;
        /* Workers that start together race to make the consumer. */
        bool transient = queue_fault_is_transient(status, code) || status == NATS_NOT_FOUND ||
                         code == JSConsumerNameExistErr || code == JSConsumerExistingActiveErr ||
                         code == JSConsumerWQMultipleUnfilteredErr;
        if (!transient || !backoff_sleep(&backoff, deadline))
            return queue_fail(consumer->queue, "join the workers", status, code, error);
    }
}

struct consumer *consumer_start(struct queue *queue, int64_t ack_wait, struct error *error)
{
    GUARD(consumer_free) struct consumer *consumer = NEW(struct consumer);
    *consumer = (struct consumer){.queue = queue,
                                  .ack_wait = ack_wait,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER,
                                  .ending = PTHREAD_COND_INITIALIZER,
                                  .running = true};
    if (!subscribe_patiently(consumer, error))
        return NULL;
    if (pthread_create(&consumer->puller, NULL, pull, consumer) ||
        pthread_create(&consumer->extender, NULL, extend, consumer))
        return error_set(error, "cannot start a thread; raise the limit on tasks"), NULL;
    return TAKE(consumer);
}

static void end_threads(struct consumer *consumer)
{
    {
        LOCKED(&consumer->lock);
        consumer->running = false;
        pthread_cond_broadcast(&consumer->changed);
        pthread_cond_broadcast(&consumer->ending);
    }
    if (consumer->puller)
        pthread_join(consumer->puller, NULL);
    if (consumer->extender)
        pthread_join(consumer->extender, NULL);
}

static void lease_free(struct lease *lease)
{
    natsMsg_Destroy(lease->message);
    free(lease);
}

void consumer_free(struct consumer *consumer)
{
    if (!consumer)
        return;
    end_threads(consumer);
    FOR_EACH (lease, &consumer->leases) {
        natsMsg_Nak((*lease)->message, NULL);
        lease_free(*lease);
    }
    vector_release(&consumer->leases);
    natsSubscription_Destroy(consumer->subscription);
    free(consumer);
}

void consumer_want(struct consumer *consumer, size_t count)
{
    LOCKED(&consumer->lock);
    consumer->wanted = count;
    if (consumer->leases.count < count)
        pthread_cond_broadcast(&consumer->changed);
}

struct lease *consumer_take(struct consumer *consumer, int64_t timeout)
{
    LOCKED(&consumer->lock);
    if (timeout && consumer->taken == consumer->leases.count)
        condition_wait(&consumer->changed, &consumer->lock, timeout);
    return consumer->taken < consumer->leases.count ? consumer->leases.items[consumer->taken++] : NULL;
}

static void forget(struct consumer *consumer, const struct lease *lease)
{
    LOCKED(&consumer->lock);
    size_t at = 0;
    while (consumer->leases.items[at] != lease)
        at++;
    vector_remove(&consumer->leases, at);
    consumer->taken--;
}

void consumer_acknowledge(struct consumer *consumer, struct lease *lease)
{
    forget(consumer, lease);
    natsMsg_Ack(lease->message, NULL);
    lease_free(lease);
}

void consumer_give_back(struct consumer *consumer, struct lease *lease, int64_t delay)
{
    forget(consumer, lease);
    natsMsg_NakWithDelay(lease->message, delay / 1000, NULL);
    lease_free(lease);
}

enum consumer_state consumer_state(struct consumer *consumer, struct error *trouble)
{
    LOCKED(&consumer->lock);
    if (consumer->state >= CONSUMER_TROUBLED)
        *trouble = consumer->trouble;
    return consumer->state;
}
