/* Starting and ending a child's process. It is this same program run afresh, so it inherits neither the
 * parent's memory nor its environment, and with them no credentials. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* The process id, with the parent's ends of the two channels; or -1. */
pid_t child_process_start(int *jobs, int *answers, struct error *error);
/* Lets an idle child begin to end, which takes the kernel a while. child_process_end must still follow. */
void child_process_dismiss(pid_t pid);
/* Gives the wait status. `gently` is for an idle child whose channels have been closed. */
int child_process_end(pid_t pid, bool gently);
/* Why a child with that status died, in words. */
void child_process_explain(int status, uint64_t memory_limit, struct error *cause);
