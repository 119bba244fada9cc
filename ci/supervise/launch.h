/* Starts the command in two steps, so that a tracer can attach before it does anything. */
#pragma once

#include "base/error.h"

#include <signal.h>

enum core_capture { CAPTURE_AUTO, CAPTURE_KERNEL, CAPTURE_TRACE, CAPTURE_NONE };

/* What the command would have had without us. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

struct launch {
    pid_t pid;
    int channel;
    int listener; /* of ptrace_filter.h, or -1 */
};

/* Forks a child that waits. `words` ends with NULL; `mark` is added to the environment. */
MUST_CHECK bool launch_prepare(struct launch *launch, char *const *words, const char *mark,
                               const struct inheritance *inheritance, struct error *error);
/* Lets it set its limits and the sanitizers' options for that way of capture, and run the command. */
void launch_release(struct launch *launch, enum core_capture capture);
/* Ends a child that was never released. */
void launch_cancel(struct launch *launch);
/* Once the child has ended: the errno of its exec, or 0. Closes the descriptors. */
int launch_finish(struct launch *launch);
