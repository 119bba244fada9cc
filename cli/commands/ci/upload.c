#include "cli/ci/step.h"
#include "cli/output/terminal.h"

#include <unistd.h>

/* The shell hands over `core.*` as it is when there has been no crash. */
static bool is_unmatched_glob(const char *path)
{
    return strpbrk(path, "*?[") && !strstr(path, "://") && access(path, F_OK);
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(step_release) struct ci_step step = {0};
    enum exit_status status = step_begin(call, true, &step);
    if (status != EXIT_DONE)
        return status;
    GUARD(vector_release) text_list paths = {0};
    FOR_EACH (path, &call->arguments)
        if (!is_unmatched_glob(*path))
            *vector_add(&paths) = *path;
    step_tell_sent(&step, deliver(&step.delivery, &paths));
    if (!step.outcome.entries.list.count)
        complain("no cores found");
    return job_outcome_finish(&step.outcome);
}

const struct command upload_command = {
    .name = "upload",
    .arguments = "PATH...",
    .summary = "send the cores under some paths to the service, and print its verdicts",
    .description = "Finds the cores in files, folders and archives, analyzes them here, and sends the "
                   "service their records, their specimens and the binaries that it lacks. In GitHub "
                   "Actions, GitLab and Buildkite they are labelled with the commit, the branch and the job. "
                   "To find no core is success, and no core is changed or removed.",
    .flags = (const struct flag[]){STEP_FLAGS,
                                   {"full", NULL, "send each whole core, and not only its specimen"},
                                   RULES_FLAG,
                                   SOURCE_FLAGS,
                                   WORKER_FLAGS,
                                   {0}},
    .examples = "epicore upload build/ --server https://epicore.example\n"
                "epicore upload cores/ --fail-on-new --baseline branch=main --junit crashes.xml",
    .run = run,
};
