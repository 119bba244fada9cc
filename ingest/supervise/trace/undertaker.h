/* Takes the core of a traced process as its threads stop on their way out. By then the kernel has settled
 * that the signal is fatal, every handler has had its turn, and the memory is still there. */
#pragma once

#include "ingest/supervise/deaths.h"
#include "ingest/supervise/trace/portrait.h"

/* The last signal that a thread was given, of those that dump core. Zeroed for none. */
struct blow {
    siginfo_t info;
    elf_gregset_t registers;
};
/* Of a thread in a signal-delivery stop. */
void blow_read(pid_t tid, struct blow *blow);

struct undertaker;
struct undertaker *undertaker_new(struct deaths *deaths, bool full);
/* Copies the crashed programs that have since been deleted into the folder. */
void undertaker_free(struct undertaker *undertaker);

/* The thread is in its exit stop, and its process is dying of `signal`. */
void undertaker_thread_exits(struct undertaker *undertaker, pid_t tid, int signal, const struct blow *blow);
/* The thread is about to be given a signal that will kill its process, and will not be seen again. */
void undertaker_thread_doomed(struct undertaker *undertaker, const struct task_status *task,
                              const struct blow *blow);
/* No task has that id any more. */
void undertaker_forget(struct undertaker *undertaker, pid_t tid);
