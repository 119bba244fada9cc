#include "host/agent/agent.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/flags/reading.h"
#include "cli/flags/server.h"
#include "cli/output/streams.h"
#include "cli/output/terminal.h"

static void print_sample(const struct sample *sample)
{
    GUARD(buffer_release) struct buffer line = {.limit = 64 * MIB};
    sample_write(sample, &line);
    fputs(buffer_text(&line), stdout);
    flush_output();
}

static bool check_outlet(const struct invocation *call)
{
    if (!flag_given(call, "spool") && !flag_given(call, "db") && flag_server(call))
        return refuse(call, "sending to a server needs --spool DIR, where samples wait while it is down");
    return flag_excludes(call, "spool", "db") && flag_needs(call, "server", "spool") &&
           flag_needs(call, "spool-limit", "spool");
}

static bool read_options(const struct invocation *call, struct agent_options *options, uint64_t *spool_limit)
{
    struct http_options http; /* checked even where there is no server to use them */
    FOR_EACH (cgroup, &options->probe.cgroups)
        if (!**cgroup || strstr(*cgroup, "../") || text_ends_with(*cgroup, ".."))
            return refuse_value(call, "cgroup", *cgroup,
                                "a path in the cgroup hierarchy, such as system.slice/db.service");
    if (!flag_duration_within(call, "interval", "10ms", "365d", &options->interval) ||
        !flag_duration(call, "send-interval", &options->send_interval) ||
        !flag_duration_within(call, "stall", "1ms", "1s", &options->stall) ||
        !flag_integer(call, "count", 1, INT32_MAX, &options->count) ||
        !flag_size(call, "spool-limit", 16 * KIB, spool_limit) || !flag_paths_exist(call, "root") ||
        !flag_http_options(call, &http) || !check_outlet(call))
        return false;
    options->stall = flag_given(call, "no-triggers") ? 0 : options->stall;
    FOR_EACH (fact, &options->facts->list)
        options->probe.host = strcmp(fact->key, "host") ? options->probe.host : fact->value;
    return true;
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(vector_release) text_list cgroups = flag_texts(call, "cgroup");
    GUARD(vector_release) text_list nics = flag_texts(call, "nic");
    GUARD(facts_release) struct facts facts = {0};
    struct agent_options options = {
        .probe = {.root = flag_text(call, "root"), .cgroups = cgroups, .nics = nics, .warn = log_message},
        .facts = &facts,
        .interval = 10 * SECOND,
        .send_interval = MINUTE,
        .stall = SECOND / 10,
        .show = call->json ? print_sample : NULL};
    uint64_t spool_limit = 256 * MIB;
    if (!flag_facts(call, &facts) || !read_options(call, &options, &spool_limit))
        return EXIT_USAGE;

    struct error error;
    const char *spool = flag_text(call, "spool");
    stop_on_signals();
    GUARD(agent_free) struct agent *agent = agent_new(&options, &error);
    if (!agent)
        return command_failed(&error);
    GUARD(client_free) struct client *client = NULL;
    if (spool && flag_server(call) &&
        !(client = flag_client(call, &(struct client_options){.tick = agent_tick, .context = agent})))
        return EXIT_USAGE;
    GUARD(outlet_free)
    struct outlet *outlet = spool ? outlet_to_spool(spool, spool_limit, client, log_message, &error)
                                  : outlet_to_database(call->db, &error);
    if (!outlet)
        return command_failed(&error);
    return agent_run(agent, outlet) ? EXIT_DONE : EXIT_FAILED;
}

const struct command agent_command = {
    .name = "agent",
    .summary = "sample this host's pressure, network and hardware error counters",
    .description = "Samples this host's pressure stall information, network and RDMA counters and hardware "
                   "errors, and keeps its row of the inventory, until SIGTERM. A stall between two samples "
                   "is recorded at once. Samples go into the database, or into a spool and from there to the "
                   "service. It needs no privileges.",
    .flags =
        (const struct flag[]){
            {"interval", "DURATION", "the pause between samples (default: 10s)"},
            {"count", "N", "end after this many regular samples"},
            {"host", "NAME", "this host's name in its crashes (default: its hostname)"},
            {"label", "KEY=VALUE", "an attribute of the host, such as physical_host=r4-19; repeatable"},
            {"cpu-model", "NAME", "the model of its CPUs (default: from /proc/cpuinfo)"},
            {"cgroup", "PATH", "also sample the pressure of this cgroup; it may hold wildcards; repeatable"},
            {"nic", "PATTERN", "sample only these network interfaces; repeatable"},
            {"stall", "DURATION",
             "how long a stall must be, within a second, for a sample of its own (default: 0.1s)"},
            {"no-triggers", NULL, "take only the regular samples"},
            ROOT_FLAG,
            {"spool", "DIR", "keep the samples here, and not in the database"},
            {"spool-limit", "SIZE", "past this, its oldest samples go (default: 256M)"},
            SERVER_FLAG,
            {"send-interval", "DURATION", "the pause between deliveries to the service (default: 1m)"},
            HTTP_FLAGS,
            {0}},
    .examples =
        "epicore agent --db fleet.db --cgroup 'system.slice/*.service'\n"
        "epicore agent --spool /var/lib/epicore/spool --server https://epicore.example --label rack=r4",
    .run = run,
};
