#include "cli/flags/population.h"
#include "cli/flags/reading.h"
#include "cli/output/progress.h"
#include "cli/output/summary.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"
#include "ingest/samples/import.h"

static void complain_of(UNUSED const struct sample_import *import, const struct error *reason)
{
    progress_warn(reason->message);
}

static enum exit_status summarize(const struct sample_import *import, const struct prometheus_options *server,
                                  bool json)
{
    const struct sample_counts *counts = &import->counts;
    int64_t refused = import->refused + counts->over_rate;
    if (counts->over_rate)
        complain("%s not stored: a host may have %d samples and %d values in an hour",
                 counted(counts->over_rate, "sample").text, HOUR_MOST_SAMPLES, HOUR_MOST_VALUES);
    if (import->by_file_time)
        complain("%s had no time but the file's; --time and --path-pattern give a better one",
                 counted(import->by_file_time, "reading").text);
    if (server->unknown)
        complain("Prometheus does not know %s, such as %s; --host-label names the label that holds them",
                 counted(server->unknown, "host").text, server->example);
    print_summary(json,
                  COUNTS({"added", counts->added, "sample", "added"},
                         {"repeated", counts->repeated, NULL, "repeated"},
                         {"refused", refused, NULL, "refused"}),
                  NULL, NULL);
    return refused || (server->unknown && !server->found) ? EXIT_FAILED : EXIT_DONE;
}

static bool read_window(const struct invocation *call, struct window *window)
{
    *window = ALL_TIME;
    if (!flag_time(call, "since", &window->since) || !flag_time(call, "until", &window->until))
        return false;
    return window->since < window->until || refuse(call, "--since must be before --until");
}

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    struct window window;
    GUARD(sample_import_release)
    struct sample_import import = {.host = flag_text(call, "host"),
                                   .resource = flag_text(call, "resource"),
                                   .cgroup = flag_text(call, "cgroup"),

                                   .metrics = flag_text(call, "metrics"),
                                   .host_label = flag_text(call, "host-label"),
                                   .refuse = complain_of};
    if (!flag_path_patterns(call, &import.path_patterns) || !flag_time(call, "time", &import.time) ||
        !read_window(call, &window) || !flag_needs(call, "since", "prometheus") ||
        !flag_needs(call, "until", "prometheus") || !flag_needs(call, "again", "prometheus"))
        return EXIT_USAGE;
    struct prometheus_options server = {flag_text(call, "prometheus"), window.since, window.until,
                                        flag_given(call, "again")};
    if (!call->arguments.count && !server.url)
        return usage_error(call, "import samples needs PATH... or --prometheus URL");
    if ((server.url && !prometheus_check_url(server.url, &error)) || !sample_import_start(&import, &error))
        return usage_error(call, "%s", error.message);

    GUARD(store_close)
    struct store *store = import.store =
        store_open(call->db, server.url ? STORE_EXISTING : STORE_CREATE, &error);
    bool done = store != NULL;
    FOR_EACH (path, &call->arguments)
        done = done && import_sample_files(&import, *path, &error);
    done = done && sample_import_flush(&import, &error) &&
           (!server.url || import_prometheus(&import, &server, &error));
    return done ? summarize(&import, &server, call->json) : command_failed(&error);
}

const struct command import_samples_command = {
    .name = "import samples",
    .arguments = "[PATH...]",
    .summary = "store hosts' pressure and NIC counters, from files or from Prometheus",
    .description = "Stores the history of hosts' counters. It reads JSON Lines of {host, time, boot_id, "
                   "metrics}, saved /proc/pressure files, the text and the JSON of 'rdma statistic', and "
                   "node_exporter's text; a path may be a folder, and - is standard input. A line that is a "
                   "time, as 'date' prints, dates the reading after it. Importing a sample again adds "
                   "nothing. A bad line is named, and the others are still stored.",
    .flags =
        (const struct flag[]){
            {"host", "NAME", "the host, where a file names none"},
            {"time", "TIME", "when a file's one reading was taken (default: the file's time)"},
            {"path-pattern", "PATTERN", "read {host} and {time} from each path; repeatable"},
            {"resource", "cpu|memory|io|irq", "what a pressure file is of, where its name does not say"},
            {"cgroup", "PATH", "the cgroup that pressure files are of"},
            {"metrics", "REGEX",
             "which of node_exporter's series to take (default: pressure, NICs and hardware errors)"},
            {"prometheus", "URL", "fetch the 12 hours on each side of each stored crash, for its host"},
            {"host-label", "NAME", "the label that names a host in Prometheus (default: instance)"},
            {"since", "TIME", "with --prometheus: samples from this time on, or from this long ago"},
            {"until", "TIME", "with --prometheus: samples before this time, or before this long ago"},
            {"again", NULL, "fetch the hours that are stored already, too"},
            {0}},
    .examples = "epicore import samples samples.jsonl\n"
                "epicore import samples saved/ --path-pattern '{host}/{time}/*'\n"
                "rdma -j statistic show | epicore import samples - --host gpu-17\n"
                "epicore import samples --prometheus http://prometheus:9090 --since 7d",
    .run = run,
};
