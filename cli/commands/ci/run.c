#include "base/text.h"
#include "base/time.h"
#include "ci/aftermath.h"
#include "cli/ci/step.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"

#include <limits.h>
#include <unistd.h>

static bool read_supervision(const struct invocation *call, struct supervision *supervision)
{
    const char *capture = flag_text(call, "capture");
    supervision->capture = text_equal(capture, "kernel")  ? CAPTURE_KERNEL
                           : text_equal(capture, "trace") ? CAPTURE_TRACE
                                                          : CAPTURE_AUTO;
    return flag_paths_exist(call, "cores-in") && flag_duration(call, "max-time", &supervision->time_limit) &&
           flag_duration_within(call, "linger", "0s", "365d", &supervision->linger);
}

/* The crashes happen on this host, which no other reader of cores may assume. */
static void add_circumstances(struct ci_step *step)
{
    char host[HOST_NAME_MAX + 1] = "";
    if (!gethostname(host, sizeof host - 1))
        facts_offer_hostname(&step->reading.flags, ORIGIN_METADATA, host);
    if (!step->in_ci)
        facts_offer(&step->reading.flags, ORIGIN_METADATA, "ci", "local");
}

/* Without a server, a core that cannot be explained is no reason to hide how the command ended. */
static int choose_status(const struct invocation *call, const struct ci_step *step,
                         const struct aftermath *aftermath, enum exit_status own)
{
    const struct ending *ending = aftermath->ending;
    bool own_counts =
        own == EXIT_NEW_CRASH || (step->delivery.client && step->outcome.entries.counts[STANDING_ERROR]);
    bool ignored = flag_given(call, "ignore-status") && ending->ran && !ending->timed_out &&
                   (!ending->signal || signal_dumps(ending->signal));
    bool forgiven = step->outcome.fail_on_new && aftermath_died_of_known_crash(aftermath);
    return own_counts || ignored || forgiven || !ending->status ? (int)own : ending->status;
}

static int settle(const struct invocation *call, struct ci_step *step, struct deaths *deaths,
                  const struct ending *ending)
{
    struct aftermath aftermath = {deaths,
                                  ending,
                                  &step->reading,
                                  &step->delivery,
                                  job_outcome_coreless,
                                  .keep = flag_given(call, "keep")};
    /* The command's own output may be going down a pipe, and is not ours to add to. */
    if (!call->json)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    step_tell_sent(step, aftermath_deliver(&aftermath));
    aftermath_account(&aftermath);
    enum exit_status own = job_outcome_finish(&step->outcome);
    size_t left = deaths_tidy(deaths);
    if (left)
        complain("%zu core%s in %s", left, left == 1 ? " is" : "s are", deaths->folder);
    return choose_status(call, step, &aftermath, own);
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(vector_release) text_list watched = flag_texts(call, "cores-in");
    struct supervision supervision = {.command = &call->arguments,
                                      .full = flag_given(call, "full"),
                                      .watched = watched,
                                      .linger = 2 * SECOND,
                                      .warn = progress_warn};
    GUARD(step_release) struct ci_step step = {0};
    enum exit_status status =
        read_supervision(call, &supervision) ? step_begin(call, false, &step) : EXIT_USAGE;
    if (status != EXIT_DONE)
        return status;
    add_circumstances(&step);
    /* The client has its copy. In the tests' environment it would end up in their cores. */
    if (step.delivery.client)
        unsetenv("EPICORE_TOKEN");

    struct error error;
    struct ending ending = {0};
    GUARD(deaths_release) struct deaths deaths = {0};
    if (!deaths_open(&deaths, flag_text(call, "keep"), &error))
        return command_failed(&error);
    if (!supervise(&supervision, &deaths, &ending, &error)) {
        deaths_tidy(&deaths);
        return command_failed(&error);
    }
    return settle(call, &step, &deaths, &ending);
}

const struct command run_command = {
    .name = "run",
    .arguments = "-- COMMAND...",
    .wraps = true,
    .summary = "run a test suite, and catch every crash in its process tree",
    .description = "Runs the command, gets a core of each process in its tree that crashes, and explains "
                   "each on stderr or, with --server, uploads it. It makes the sanitizers abort, changes no "
                   "setting of the system, passes signals on, and exits with the command's status. Where the "
                   "kernel's cores are not sure to reach it, it traces the tree and takes the specimens "
                   "itself. Its own options come before the command.",
    .flags =
        (const struct flag[]){
            STEP_FLAGS,
            {"ignore-status", NULL,
             "let the crashes alone decide the exit status, even if tests failed otherwise"},
            {"keep", "DIR",
             "put the cores here, and keep them after an upload (default: a folder in $TMPDIR)"},
            {"full", NULL, "take and send whole cores, and not only specimens"},
            {"capture", "auto|kernel|trace", "take the kernel's cores, or trace the tree (default: auto)"},
            {"cores-in", "DIR", "where the kernel may write cores, beside the working folder; repeatable"},
            {"max-time", "DURATION",
             "after this long, explain each process that still runs, end them all and exit with 124"},
            {"linger", "DURATION", "how long to wait for processes that outlive the command (default: 2s)"},
            RULES_FLAG,
            {"host", "NAME", "the host to record (default: this one's name)"},
            LABEL_FLAG,
            WORKER_FLAGS,
            {0}},
    .examples = "epicore run -- ctest -j8\n"
                "epicore run --max-time 20m -- make check\n"
                "epicore run --expect '*DeathTest*' --keep cores -- make check\n"
                "epicore run --server https://epicore.example --fail-on-new --baseline branch=main -- ctest",
    .run = run,
};
