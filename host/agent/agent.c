#include "host/agent/agent.h"

#include "base/stop.h"
#include "base/time.h"
#include "host/agent/footprint.h"
#include "host/agent/triggers.h"
#include "host/probe/identity.h"

#define INVENTORY_INTERVAL (10 * MINUTE)

struct agent {
    struct agent_options options;
    struct probe *probe;
    struct triggers *triggers;
    struct outlet *outlet;
    int64_t sample_at, send_at, describe_at; /* on the monotonic clock */
    int64_t taken;
    bool cannot_put, cannot_send;
};

struct agent *agent_new(const struct agent_options *options, struct error *error)
{
    footprint_shrink();
    struct probe *probe = probe_new(&options->probe, error);
    if (!probe)
        return NULL;
    struct agent *agent = NEW(struct agent);
    *agent = (struct agent){*options, probe, triggers_new(options->stall)};
    return agent;
}

void agent_free(struct agent *agent)
{
    if (!agent)
        return;
    triggers_free(agent->triggers);
    probe_free(agent->probe);
    free(agent);
}

/* Read anew each time: microcode is loaded and CPUs go offline while a host runs. */
static struct self_description describe(const struct agent *agent, struct arena *arena)
{
    struct identity identity = probe_identity(agent->probe, arena);
    GUARD(json_decref)
    json_t *labels = json_pack("{ss* ss*}", "kernel", identity.kernel, "microcode", identity.microcode);
    FOR_EACH (fact, &agent->options.facts->list) {
        if (!strcmp(fact->key, "cpu_model"))
            identity.cpu_model = fact->value;
        if (!fact_is_field(fact->key))
            json_object_set_new(labels, fact->key, json_string(fact->value));
    }
    GUARD(free) char *text = json_dumps(labels, JSON_COMPACT | JSON_SORT_KEYS);
    return (struct self_description){identity.booted.value, identity.machine, identity.cpu_model,
                                     identity.cpus.value, arena_copy(arena, text)};
}

/* An outage is said when it begins and when it ends. */
static void note(const struct agent *agent, bool *failing, bool done, const struct error *error,
                 const char *recovery)
{
    if (*failing == done)
        agent->options.probe.warn(done ? recovery : error->message);
    *failing = !done;
}

static void take_sample(struct agent *agent)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(sample_release) struct sample sample;
    struct self_description description;
    struct error error;
    probe_sample(agent->probe, &sample);
    if (time_monotonic() >= agent->describe_at) {
        description = describe(agent, &arena);
        sample.inventory = &description;
        agent->describe_at = time_monotonic() + INVENTORY_INTERVAL;
    }
    if (agent->options.stall)
        triggers_follow(agent->triggers, agent->probe);
    note(agent, &agent->cannot_put, agent->outlet->put(agent->outlet, &sample, &error), &error,
         "samples are stored again");
    if (agent->options.show)
        agent->options.show(&sample);
    if (sample.inventory) /* so every ten minutes */
        footprint_shrink();
}

static bool is_done(const struct agent *agent)
{
    return stop_requested() || (agent->options.count && agent->taken >= agent->options.count);
}

/* The signals are let in only during the wait, so that one cannot slip in between the check and the wait. */
static bool wait_for_stall(struct agent *agent, int64_t until)
{
    sigset_t stops, usual;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigprocmask(SIG_BLOCK, &stops, &usual);
    int64_t left = until - time_monotonic();
    bool stalled = !stop_requested() && triggers_wait(agent->triggers, MAX(left, 0), &usual);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return stalled;
}

/* Beats that were missed are skipped, and not made up for. */
static int64_t next_beat(int64_t last, int64_t interval)
{
    return last + ((time_monotonic() - last) / interval + 1) * interval;
}

static void sample_if_due(struct agent *agent, int64_t wait_until)
{
    bool stalled = wait_for_stall(agent, MIN(wait_until, agent->sample_at));
    bool due = time_monotonic() >= agent->sample_at;
    if (due) {
        agent->sample_at = next_beat(agent->sample_at, agent->options.interval);
        agent->taken++;
    }
    if (due || stalled)
        take_sample(agent);
}

bool agent_tick(void *agent)
{
    if (!is_done(agent))
        sample_if_due(agent, 0);
    return true;
}

/* Whether more waits, and the service would take it. */
static bool send_some(struct agent *agent)
{
    struct error error;
    bool more = false, sent = !agent->outlet->send || agent->outlet->send(agent->outlet, &more, &error);
    if (!stop_requested())
        note(agent, &agent->cannot_send, sent, &error, "the service takes samples again");
    return sent && more;
}

bool agent_run(struct agent *agent, struct outlet *outlet)
{
    agent->outlet = outlet;
    agent->sample_at = time_monotonic();
    agent->send_at = outlet->send ? agent->sample_at : INT64_MAX;
    footprint_shrink();
    for (sample_if_due(agent, 0); !is_done(agent); sample_if_due(agent, agent->send_at))
        if (time_monotonic() >= agent->send_at && !send_some(agent))
            agent->send_at = next_beat(agent->send_at, agent->options.send_interval);
    while (!stop_requested() && send_some(agent))
        continue;
    return stop_requested() || (!agent->cannot_put && !agent->cannot_send);
}
