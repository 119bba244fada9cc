#include "server/work/upload_pool.h"

#include "base/system/lock.h"
#include "base/time.h"

/* --symbols folders and debuginfod servers gain files too, and say nothing. */
#define RESCAN_EVERY MINUTE

struct order {
    struct input *input;
    struct result *result;
    bool submitted, done;
    pthread_cond_t finished;
};

struct upload_pool {
    pthread_mutex_t lock;
    pthread_cond_t ordered;
    const struct reading_options *options;
    pthread_t thread;
    VECTOR(struct order *) orders; /* oldest first */
    int64_t rescan_at;
    bool stopped;
};

static void finish(struct upload_pool *upload_pool, size_t index, struct result *result)
{
    struct order **orders = upload_pool->orders.items, *order = orders[index];
    memmove(orders + index, orders + index + 1, (--upload_pool->orders.count - index) * sizeof *orders);
    if (!order->submitted)
        input_free(order->input);
    order->result = result;
    order->done = true;
    pthread_cond_signal(&order->finished);
}

static void hand_back(struct upload_pool *upload_pool, struct result *result)
{
    size_t index = 0;
    while (upload_pool->orders.items[index]->input != result->input)
        index++;
    finish(upload_pool, index, result);
}

/* Waits until there is work. False once the upload pool is stopped. */
static bool trade(struct upload_pool *upload_pool, struct pipeline *pipeline)
{
    LOCKED(&upload_pool->lock);
    for (struct result *result; (result = pipeline_take(pipeline));)
        hand_back(upload_pool, result);
    while (!upload_pool->orders.count && !upload_pool->stopped)
        pthread_cond_wait(&upload_pool->ordered, &upload_pool->lock);
    if (time_monotonic() >= upload_pool->rescan_at) {
        pipeline_rescan(pipeline);
        upload_pool->rescan_at = time_monotonic() + RESCAN_EVERY;
    }
    FOR_EACH (each, &upload_pool->orders) {
        if (!(*each)->submitted && pipeline_has_room(pipeline)) {
            pipeline_submit(pipeline, (*each)->input);
            (*each)->submitted = true;
        }
    }
    return !upload_pool->stopped;
}

static void *work(void *context)
{
    struct upload_pool *upload_pool = context;
    GUARD(http_free) struct http *http = http_new(upload_pool->options->http);
    struct pipeline *pipeline = pipeline_new(http, &upload_pool->options->pipeline);
    while (trade(upload_pool, pipeline))
        pipeline_step(pipeline);
    pipeline_free(pipeline);
    LOCKED(&upload_pool->lock);
    while (upload_pool->orders.count)
        finish(upload_pool, 0, NULL);
    return NULL;
}

struct upload_pool *upload_pool_start(const struct reading_options *options, struct error *error)
{
    GUARD(free) struct upload_pool *upload_pool = NEW(struct upload_pool);
    *upload_pool = (struct upload_pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, options};
    int fault = pthread_create(&upload_pool->thread, NULL, work, upload_pool);
    if (fault)
        error_set(error, "cannot start a thread: %s", strerror(fault));
    return fault ? NULL : TAKE(upload_pool);
}

void upload_pool_stop(struct upload_pool *upload_pool)
{
    if (!upload_pool)
        return;
    pthread_mutex_lock(&upload_pool->lock);
    upload_pool->stopped = true;
    pthread_cond_signal(&upload_pool->ordered);
    pthread_mutex_unlock(&upload_pool->lock);
    pthread_join(upload_pool->thread, NULL);
}

void upload_pool_free(struct upload_pool *upload_pool)
{
    if (upload_pool)
        vector_release(&upload_pool->orders);
    free(upload_pool);
}

struct result *upload_pool_analyze(struct upload_pool *upload_pool, struct input *input)
{
    struct order order = {input, .finished = PTHREAD_COND_INITIALIZER};
    LOCKED(&upload_pool->lock);
    if (upload_pool->stopped) {
        input_free(input);
        return NULL;
    }
    *vector_add(&upload_pool->orders) = &order;
    pthread_cond_signal(&upload_pool->ordered);
    while (!order.done)
        pthread_cond_wait(&order.finished, &upload_pool->lock);
    return order.result;
}

void upload_pool_rescan(struct upload_pool *upload_pool)
{
    LOCKED(&upload_pool->lock);
    upload_pool->rescan_at = 0;
}

size_t upload_pool_backlog(struct upload_pool *upload_pool)
{
    LOCKED(&upload_pool->lock);
    return upload_pool->orders.count;
}
