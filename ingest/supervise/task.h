/* What /proc says of one thread of a live or dying process. */
#pragma once

#include "base/file.h"

struct task_status {
    pid_t tid, pid, parent, tracer;
    pid_t inner_tid, inner_pid; /* in its own pid namespace */
    int threads;
    bool ended, dumping;
    char name[64];
};

/* False if there is no such task. */
MUST_CHECK bool task_status_read(pid_t tid, struct task_status *status);
/* Appends /proc/TID/NAME. */
MUST_CHECK bool task_file_read(pid_t tid, const char *name, struct buffer *contents, struct error *error);
/* Opens /proc/TID/NAME to read. */
int task_file_open(pid_t tid, const char *name);
/* Appends the arguments with spaces between them, cut to the buffer's limit. */
void task_command_line(pid_t tid, struct buffer *line);
bool task_descends_from(pid_t tid, pid_t ancestor);
/* Whether the pids that the task uses mean the same here. */
bool task_shares_pids(pid_t tid);
