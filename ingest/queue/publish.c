#include "ingest/queue/publish.h"

#include "base/backoff.h"
#include "base/time.h"

enum { ANSWERS_MS = 5000 };

void messages_release(message_list *messages)
{
    FOR_EACH (message, messages)
        buffer_release(message);
    vector_release(messages);
}

static natsStatus publish_once(struct queue *queue, const message_list *messages)
{
    natsStatus status = NATS_OK;
    queue->accepted = 0;
    queue->refused = 0;
    queue->refusal = 0;
    for (size_t i = 0; !status && i < messages->count; i++)
        status = js_PublishAsync(queue->jetstream, queue->subject, messages->items[i].data,
                                 (int)messages->items[i].size, NULL);
    status = status ?: js_PublishAsyncComplete(queue->jetstream, &(jsPubOptions){.MaxWait = ANSWERS_MS});
    /* Taken from the library, the unanswered ones cannot be counted for the next attempt. */
    natsMsgList unanswered = {0};
    if (status && !js_PublishAsyncGetPendingList(&unanswered, queue->jetstream))
        natsMsgList_Destroy(&unanswered);
    return status ?: queue->refused || queue->accepted < messages->count ? NATS_TIMEOUT : NATS_OK;
}

static bool is_full(jsErrCode code)
{
    return code == JSStreamStoreFailedErr || code == JSAccountResourcesExceededErr ||
           code == JSInsufficientResourcesErr || code == JSStorageResourcesExceededErr;
}

bool queue_publish(struct queue *queue, const message_list *messages, int64_t patience, struct error *error)
{
    struct backoff backoff = BACKOFF_WATCHFUL;
    for (int64_t deadline = time_monotonic() + patience;;) {
        natsStatus status = publish_once(queue, messages);
        jsErrCode code = queue->refusal;
        if (!status)
            return true;
        if (is_full(code))
            return failure(error,
                           "%s: the stream '%s' is full; start workers, or give JetStream more storage",
                           queue->where, queue->name);
        if (code && !queue_fault_is_transient(NATS_OK, code))
            return failure(error, "%s: JetStream refuses a message, with its error %d", queue->where,
                           (int)code);
        if (!queue_fault_is_transient(status, code) || queue_denial(queue) ||
            !backoff_sleep(&backoff, deadline))
            return queue_fail(queue, "add to the queue", status, code, error);
    }
}
