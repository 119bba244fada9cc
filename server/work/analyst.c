#include "server/work/analyst.h"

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

struct analyst {
    pthread_mutex_t lock;
    pthread_cond_t ordered;
    const struct reading_options *options;
    pthread_t thread;
    VECTOR(struct order *) orders; /* oldest first */
    int64_t rescan_at;
    bool stopped;
};

static void finish(struct analyst *analyst, size_t index, struct result *result)
{
    struct order **orders = analyst->orders.items, *order = orders[index];
    memmove(orders + index, orders + index + 1, (--analyst->orders.count - index) * sizeof *orders);
    if (!order->submitted)
        input_free(order->input);
    order->result = result;
    order->done = true;
    pthread_cond_signal(&order->finished);
}

static void hand_back(struct analyst *analyst, struct result *result)
{
    size_t index = 0;
    while (analyst->orders.items[index]->input != result->input)
        index++;
    finish(analyst, index, result);
}

/* Waits until there is work. False once the analyst is stopped. */
static bool trade(struct analyst *analyst, struct pipeline *pipeline)
{
    LOCKED(&analyst->lock);
    for (struct result *result; (result = pipeline_take(pipeline));)
        hand_back(analyst, result);
    while (!analyst->orders.count && !analyst->stopped)
        pthread_cond_wait(&analyst->ordered, &analyst->lock);
    if (time_monotonic() >= analyst->rescan_at) {
        pipeline_rescan(pipeline);
        analyst->rescan_at = time_monotonic() + RESCAN_EVERY;
    }
    FOR_EACH (each, &analyst->orders) {
        if (!(*each)->submitted && pipeline_has_room(pipeline)) {
            pipeline_submit(pipeline, (*each)->input);
            (*each)->submitted = true;
        }
    }
    return !analyst->stopped;
}

static void *work(void *context)
{
    struct analyst *analyst = context;
    GUARD(http_free) struct http *http = http_new(analyst->options->http);
    struct pipeline *pipeline = pipeline_new(http, &analyst->options->pipeline);
    while (trade(analyst, pipeline))
        pipeline_step(pipeline);
    pipeline_free(pipeline);
    LOCKED(&analyst->lock);
    while (analyst->orders.count)
        finish(analyst, 0, NULL);
    return NULL;
}

struct analyst *analyst_start(const struct reading_options *options, struct error *error)
{
    GUARD(free) struct analyst *analyst = NEW(struct analyst);
    *analyst = (struct analyst){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, options};
    int fault = pthread_create(&analyst->thread, NULL, work, analyst);
    if (fault)
        error_set(error, "cannot start a thread: %s", strerror(fault));
    return fault ? NULL : TAKE(analyst);
}

void analyst_stop(struct analyst *analyst)
{
    if (!analyst)
        return;
    pthread_mutex_lock(&analyst->lock);
    analyst->stopped = true;
    pthread_cond_signal(&analyst->ordered);
    pthread_mutex_unlock(&analyst->lock);
    pthread_join(analyst->thread, NULL);
}

void analyst_free(struct analyst *analyst)
{
    if (analyst)
        vector_release(&analyst->orders);
    free(analyst);
}

struct result *analyst_analyze(struct analyst *analyst, struct input *input)
{
    struct order order = {input, .finished = PTHREAD_COND_INITIALIZER};
    LOCKED(&analyst->lock);
    if (analyst->stopped) {
        input_free(input);
        return NULL;
    }
    *vector_add(&analyst->orders) = &order;
    pthread_cond_signal(&analyst->ordered);
    while (!order.done)
        pthread_cond_wait(&order.finished, &analyst->lock);
    return order.result;
}

void analyst_rescan(struct analyst *analyst)
{
    LOCKED(&analyst->lock);
    analyst->rescan_at = 0;
}

size_t analyst_backlog(struct analyst *analyst)
{
    LOCKED(&analyst->lock);
    return analyst->orders.count;
}
