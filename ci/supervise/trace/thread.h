/* What ptrace tells of a thread that it has stopped. */
#pragma once

#include "base/vector.h"
#include "ci/supervise/task.h"

#include <signal.h>
#include <sys/procfs.h>

struct thread_state {
    pid_t tid, inner_tid;
    char name[16];
    elf_gregset_t registers;
    elf_fpregset_t floats;
    uint64_t tls[2], pointer_masks[2]; /* aarch64's */
    size_t floats_size, tls_size, masks_size;
};
typedef VECTOR(struct thread_state) thread_states;

/* False if the thread is not stopped, or runs 32-bit code. */
MUST_CHECK bool thread_state_read(const struct task_status *task, struct thread_state *state);

/* The last signal that a thread was given, of those that dump core. Zeroed for none. */
struct last_signal {
    siginfo_t info;
    elf_gregset_t registers;
};
/* Of a thread in a signal-delivery stop. */
void last_signal_read(pid_t tid, struct last_signal *last_signal);
