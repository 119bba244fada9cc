/* A stopped process as the core that the kernel would write of it: the headers and notes are made here, and
 * the memory is read from the process as it is wanted. */
#pragma once

#include "base/vector.h"
#include "ingest/supervise/task.h"

#include <signal.h>
#include <sys/procfs.h>

struct thread_state {
    pid_t tid, inner_tid;
    elf_gregset_t registers;
    elf_fpregset_t floats;
    uint64_t tls[2], pointer_masks[2]; /* aarch64's */
    size_t floats_size, tls_size, masks_size;
};
typedef VECTOR(struct thread_state) thread_states;

/* The registers of a thread that is in a ptrace stop. False if it is not, or runs 32-bit code. */
MUST_CHECK bool registers_read(pid_t tid, elf_gregset_t registers);
MUST_CHECK bool thread_state_read(const struct task_status *task, struct thread_state *state);

struct sitter {
    const struct task_status *task; /* the thread that took the signal, stopped */
    const thread_states *threads;   /* that one among them */
    int signal;
    const siginfo_t *info; /* or NULL */
    const char *command_line;
};

/* Writes the specimen to an empty file; or the whole core, for `full` and where no specimen can be cut. */
MUST_CHECK bool portrait_write(const struct sitter *sitter, bool full, int out, struct error *error);
