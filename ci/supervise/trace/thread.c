#include "ci/supervise/trace/thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

static size_t register_set_read(pid_t tid, uintptr_t type, void *out, size_t size)
{
    struct iovec room = {out, size};
    return ptrace(PTRACE_GETREGSET, tid, type, &room) ? 0 : room.iov_len;
}

static bool registers_read(pid_t tid, elf_gregset_t registers)
{
    return register_set_read(tid, NT_PRSTATUS, registers, sizeof(elf_gregset_t)) == sizeof(elf_gregset_t);
}

bool thread_state_read(const struct task_status *task, struct thread_state *state)
{
    pid_t tid = task->tid;
    *state = (struct thread_state){tid, task->inner_tid};
    snprintf(state->name, sizeof state->name, "%.15s", task->name);
    if (!registers_read(tid, state->registers))
        return false;
    state->floats_size = register_set_read(tid, NT_FPREGSET, &state->floats, sizeof state->floats);
    state->tls_size = register_set_read(tid, NT_ARM_TLS, state->tls, sizeof state->tls);
    state->masks_size =
        register_set_read(tid, NT_ARM_PAC_MASK, state->pointer_masks, sizeof state->pointer_masks);
    return true;
}

void last_signal_read(pid_t tid, struct last_signal *last_signal)
{
    if (ptrace(PTRACE_GETSIGINFO, tid, 0, &last_signal->info) || !registers_read(tid, last_signal->registers))
        *last_signal = (struct last_signal){0};
}
