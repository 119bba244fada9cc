/* Takes the core of a traced process as its threads stop on their way out. By then the kernel has settled
 * that the signal is fatal, every handler has had its turn, and the memory is still there. */
#pragma once

#include "ci/supervise/deaths.h"
#include "ci/supervise/trace/thread.h"

struct dumper;
struct dumper *dumper_new(struct deaths *deaths, bool full);
/* Copies the crashed programs that have since been deleted into the folder. */
void dumper_free(struct dumper *dumper);

/* The thread is in its exit stop, and its process is dying of `signal`. */
void dumper_thread_exits(struct dumper *dumper, pid_t tid, int signal, const struct last_signal *last_signal);
/* The thread is about to be given a signal that will kill its process, and will not be seen again. */
void dumper_thread_doomed(struct dumper *dumper, const struct task_status *task,
                          const struct last_signal *last_signal);
/* Asks each thread of a running process to stop, tracing those that are not traced yet. */
void dumper_stop_process(pid_t pid);
/* Takes the core of such a process, and leaves it stopped. False if it could not be traced. */
bool dumper_take_snapshot(struct dumper *dumper, pid_t pid);
/* No task has that id any more. */
void dumper_forget(struct dumper *dumper, pid_t tid);
