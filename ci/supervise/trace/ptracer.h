/* Follows a process tree with ptrace. It stops no system call, and passes every signal on as it was sent. */
#pragma once

#include "ci/supervise/deaths.h"

struct ptracer;
/* Begins to trace a child. NULL where the system forbids it. */
struct ptracer *ptracer_new(pid_t child, struct deaths *deaths, bool full, struct error *error);
void ptracer_free(struct ptracer *tracer);

/* Takes each status that waitpid gives for any task, and lets a stopped one go on. */
void ptracer_take(struct ptracer *tracer, pid_t tid, int status);
/* Answers a call that is waiting at the listener of ptrace_filter.h. */
void ptracer_hear(struct ptracer *tracer, int listener);

/* From now on each task is let go at its next stop. */
void ptracer_leave(struct ptracer *tracer);
bool ptracer_has_left(const struct ptracer *tracer);
