/* What comes before the memory in a core of a stopped process: the ELF header, the segments and the notes, as
 * the kernel would write them. */
#pragma once

#include "ci/supervise/trace/layout.h"
#include "ci/supervise/trace/thread.h"

struct stopped_process {
    const struct task_status *task; /* the thread that took the signal, stopped */
    const thread_states *threads;   /* that one among them */
    int signal;
    const siginfo_t *info; /* or NULL */
    const char *command_line, *program;
};

/* Fills an empty `head` with whole pages, and gives each area its `core_offset` after them. */
MUST_CHECK bool core_head_make(const struct stopped_process *process, struct layout *layout,
                               struct buffer *head, struct error *error);
