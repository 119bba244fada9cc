/* What /proc says of one thread of a live or dying process. */
#pragma once

#include "base/system/file.h"
#include "base/vector.h"

struct task_status {
    pid_t tid, pid, parent, tracer;
    pid_t inner_tid, inner_pid; /* in its own pid namespace */
    int threads;
    char state; /* as ps shows it */
    bool dumping;
    uint64_t caught; /* a bit for each signal that has a handler, from 1 */
    char name[64];
};

static inline bool task_has_ended(const struct task_status *status)
{
    return status->state == 'Z' || status->state == 'X';
}

/* False if there is no such task. */
MUST_CHECK bool task_status_read(pid_t tid, struct task_status *status);
/* Appends /proc/TID/NAME. */
MUST_CHECK bool task_file_read(pid_t tid, const char *name, struct buffer *contents, struct error *error);
/* Opens /proc/TID/NAME to read. */
int task_file_open(pid_t tid, const char *name);
/* Appends the arguments with spaces between them, cut to the buffer's limit. */
void task_command_line(pid_t tid, struct buffer *line);
/* The caller releases these. */
typedef VECTOR(pid_t) task_list;
task_list task_threads(pid_t pid);
task_list task_descendants(pid_t ancestor);
bool task_descends_from(pid_t tid, pid_t ancestor);
/* Whether `tid` is the task that `viewer` knows as `inner_tid`, both being in one pid namespace. */
bool task_is_known_as(pid_t tid, pid_t viewer, pid_t inner_tid);
