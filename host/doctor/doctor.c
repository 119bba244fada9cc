#include "host/doctor/checks.h"

#include "base/text.h"
#include "notify/traces/collector.h"
#include "record/facts/facts.h"

#include <inttypes.h>
#include <unistd.h>

const char *health_name(enum health health)
{
    return (const char *const[]){"ok", "note", "warning", "problem"}[health];
}

void diagnose(struct checkup *checkup, enum health health, const char *cure, const char *format, ...)
{
    struct arena *arena = &checkup->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *finding = arena_vformat(arena, format, arguments);
    va_end(arguments);
    checkup->worst = MAX(checkup->worst, health);
    checkup->diagnoses++;
    checkup->options->show(&(struct diagnosis){checkup->check, health,
                                               utf8_copy(arena, finding, strlen(finding)),
                                               cure ? utf8_copy(arena, cure, strlen(cure)) : NULL},
                           checkup->options->context);
}

char *checkup_text(struct checkup *checkup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *path = arena_vformat(&checkup->arena, format, arguments);
    va_end(arguments);
    return kernel_text(&checkup->arena, checkup->probe->root, path);
}

const char *checkup_path(const char *absolute)
{
    absolute += strspn(absolute, "/");
    return *absolute ? absolute : ".";
}

static void check_host_name(struct checkup *checkup)
{
    GUARD(facts_release) struct facts facts = {0};
    facts_offer_hostname(&facts, ORIGIN_METADATA, checkup->probe->host);
    if (facts.list.count && !strcmp(facts.list.items[0].key, "host"))
        diagnose(checkup, HEALTH_OK, NULL, "this host is %s", checkup->probe->host);
    else
        diagnose(checkup, HEALTH_WARNING, "give 'agent' and 'capture' the same --host NAME",
                 "the hostname %s does not look like a machine's own", checkup->probe->host);
}

static void check_counters(struct checkup *checkup)
{
    static const struct {
        const char *check, *prefix, *what, *cure;
        enum health without;
    } KINDS[] = {
        {"pressure", "node_pressure_", "pressure stall information",
         "boot with psi=1, on Linux 4.20 or later built with CONFIG_PSI", HEALTH_WARNING},
        {"network", "node_network_", "network counters", "mount the host's /sys, and name it with --root",
         HEALTH_WARNING},
        {"rdma", "node_infiniband_", "InfiniBand or RoCE counters",
         "nothing, unless the host has such a device", HEALTH_NOTE},
        {"memory-errors", "node_edac_", "EDAC counters",
         "on a physical host, load the memory controller's EDAC module; a virtual machine has none",
         HEALTH_NOTE},
    };
    GUARD(sample_release) struct sample sample;
    probe_sample(checkup->probe, &sample);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        size_t count = 0;
        FOR_EACH (metric, &sample.metrics)
            count += text_starts_with(metric->name, KINDS[i].prefix);
        checkup->check = KINDS[i].check;
        if (count)
            diagnose(checkup, HEALTH_OK, NULL, "%s: %zu series", KINDS[i].what, count);
        else
            diagnose(checkup, KINDS[i].without, KINDS[i].cure, "no %s", KINDS[i].what);
    }
}

/* It needs the right to upload, and stores nothing. */
static void check_server(struct checkup *checkup)
{
    struct client *client = checkup->options->client;
    struct error error;
    if (!client)
        return;
    GUARD(json_decref) json_t *question = json_pack("{s[]}", "build_ids");
    GUARD(json_decref)
    json_t *answer = client_call(
        client, &(struct client_request){.path = "/api/v1/symbols/find", .json = question}, &error);
    if (json_is_array(json_object_get(answer, "builds")))
        diagnose(checkup, HEALTH_OK, NULL, "%s takes uploads from here", client_url(client));
    else if (answer)
        diagnose(checkup, HEALTH_PROBLEM, "correct --server", "%s is not an epicore service",
                 client_url(client));
    else
        diagnose(checkup, HEALTH_PROBLEM,
                 client_fault(client) == FAULT_DENIED
                     ? "set EPICORE_TOKEN to the service's upload token"
                     : "check the URL, that 'epicore serve' runs there, and the proxy "
                       "and firewall between",
                 "%s", error.message);
}

static void check_collector(struct checkup *checkup)
{
    static const char NO_SPANS[] = "{\"resourceSpans\":[]}";
    struct posting posting = {POST_REFUSED};
    if (!collector_is_named())
        return;
    GUARD(collector_free) struct collector *collector = collector_new(&posting.error);
    if (collector)
        posting = collector_post(collector, NO_SPANS, strlen(NO_SPANS), NULL, NULL);
    if (posting.outcome == POST_TAKEN)
        diagnose(checkup, HEALTH_OK, NULL, "the OTLP collector takes spans");
    else
        diagnose(checkup, HEALTH_WARNING, "correct the OTEL_ variables, or start the collector", "%s",
                 posting.error.message);
}

static const struct {
    const char *name;
    void (*run)(struct checkup *checkup);
} CHECKS[] = {
    {"core-pattern", check_core_pattern},
    {"core-pattern", check_pattern_lasts},
    {"core-limit", check_core_limit},
    {"core-contents", check_core_contents},
    {"dumpable", check_dumpable},
    {"symbols", check_symbols},
    {"stored-symbols", check_stored_symbols},
    {"host-name", check_host_name},
    {NULL, check_counters},
    {"server", check_server},
    {"traces", check_collector},
};

bool doctor_examine(const struct doctor_options *options, enum health *worst, struct error *error)
{
    GUARD(probe_free) struct probe *probe = probe_new(&(struct probe_options){options->root}, error);
    GUARD(free)
    char *process = options->pid ? must_format("proc/%" PRId64, options->pid) : must_copy("proc/self");
    if (!probe)
        return false;
    if (options->pid && faccessat(probe->root, process, F_OK, 0))
        return failure(error, "no process has the pid %" PRId64, options->pid);
    struct checkup checkup = {options, .probe = probe, .process = process};
    checkup.pattern = checkup_text(&checkup, "proc/sys/kernel/core_pattern");
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        checkup.check = CHECKS[i].name;
        CHECKS[i].run(&checkup);
    }
    *worst = checkup.worst;
    arena_release(&checkup.arena);
    return true;
}
