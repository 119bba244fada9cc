#include "host/capture/capture.h"
#include "base/size.h"
#include "base/time.h"
#include "cli/flags/reading.h"
#include "cli/output/terminal.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* Under the kernel this goes to a log that many captures share. */
static void warn(const char *message)
{
    char now[TIME_TEXT_SIZE];
    complain("%s %s", time_to_text(time_now() / SECOND * SECOND, now), message);
}

static void print_result(const struct captured *result, bool json)
{

    if (json)
        print_json(json_pack(
            "{so sb sI sI sI sI sI}", "path", json_of_bytes(result->path), "specimen", result->is_specimen,
            "core_bytes", (json_int_t)result->core_bytes, "stored_bytes", (json_int_t)result->stored_bytes,
            "binaries_saved", (json_int_t)result->binaries.saved, "binaries_present",
            (json_int_t)result->binaries.present, "binaries_lacking", (json_int_t)result->binaries.lacking));
    else
        print_safe(stdout, "%s: %s of a core of %s; binaries: %" PRId64 " saved, %" PRId64 " there already\n",
                   result->path, size_text(result->stored_bytes).text, size_text(result->core_bytes).text,
                   result->binaries.saved, result->binaries.present);
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(facts_release) struct facts facts = {0};
    struct capture_options options = {flag_text(call, "dir") ?: CAPTURE_FOLDER,
                                      flag_text(call, "root"),
                                      .flags = &facts,
                                      .limits = CAPTURE_LIMITS,
                                      .specimen_only = flag_given(call, "specimen-only"),
                                      .no_binaries = flag_given(call, "no-binaries"),
                                      .warn = warn};

    umask(027);
    signal(SIGXFSZ, SIG_IGN);
    capture_open_outputs(options.folder);
    if (!flag_facts(call, &facts) || !flag_integer(call, "pid", 1, INT32_MAX, &options.pid) ||
        !flag_size(call, "quota", 1, &options.limits.quota) ||
        !flag_size(call, "keep-free", 0, &options.limits.keep_free) ||
        !flag_duration(call, "keep-for", &options.limits.keep_for))
        return EXIT_USAGE;

    struct captured result;
    struct error error;
    if (!capture(&options, STDIN_FILENO, &result, &error)) {
        error_prefix(&error, "nothing is kept of the crash");
        warn(error.message);
        return EXIT_FAILED;
    }
    print_result(&result, call->json);
    free(result.path);
    return EXIT_DONE;
}

const struct command capture_command = {
    .name = "capture",
    .opens_outputs = true,
    .summary = "store the core on standard input, as the kernel's core_pattern handler",
    .description =
        "Stores the core on standard input, compressed, in a folder that 'ingest' and 'upload' read. Beside "
        "it go a sidecar with the host, the CPU, the cgroup and that moment's counters, and the process's "
        "binaries. Old cores make room for new ones, and a crash loop pushes out only its own.",
    .flags =
        (const struct flag[]){
            {"pid", "N", "the crashed process: %P"},
            {"cpu", "N", "the logical CPU that it ran on: %C; may be empty"},
            {"time", "TIME", "when it crashed: %t (default: now)"},
            {"dir", "DIR", "where to store (default: " CAPTURE_FOLDER ")"},
            {"quota", "SIZE", "the most that the folder holds; one program's cores get half (default: 10G)"},
            {"keep-free", "SIZE", "leave this much of the disk free (default: 2G)"},
            {"keep-for", "DURATION", "older cores give way to any program's (default: 7d)"},
            {"specimen-only", NULL, "keep only what triage needs: a few KB, and not the core"},
            {"no-binaries", NULL, "do not save the program and its libraries"},
            {"host", "NAME", "this host's name (default: its hostname)"},
            {"cpu-model", "NAME", "the model of its CPUs (default: from /proc/cpuinfo)"},
            {"label", "KEY=VALUE", "an attribute of the crash, such as region=eu; repeatable"},
            ROOT_FLAG,
            {0}},
    .examples = "epicore capture --pid=%P --cpu=%C --time=%t\n"
                "epicore capture --dir cores --specimen-only < core.4711",
    .run = run,
};
