#include "analyzer/runtimes/runtimes.h"

static const struct runtime *const RUNTIMES[] = {&PYTHON_RUNTIME, &GO_RUNTIME, &RUST_RUNTIME};

struct thread *runtimes_failed_thread(struct process *process)
{
    struct thread *failed = NULL;
    for (size_t i = 0; i < COUNT_OF(RUNTIMES) && !failed; i++)
        if (RUNTIMES[i]->failed_thread)
            failed = RUNTIMES[i]->failed_thread(process);
    return failed ? failed : process->core.threads.items;
}

enum step_result runtimes_step(struct process *process, const struct position *frame, struct position *caller)
{
    enum step_result result = STEP_NO_RULE;
    for (size_t i = 0; i < COUNT_OF(RUNTIMES) && result == STEP_NO_RULE; i++)
        if (RUNTIMES[i]->step)
            result = RUNTIMES[i]->step(process, frame, caller);
    return result;
}

void runtimes_explain(struct crash *crash)
{
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++)
        if (RUNTIMES[i]->explain)
            RUNTIMES[i]->explain(crash);
}

void runtimes_add_frames(struct crash *crash, const struct thread *thread, struct walk *walk)
{
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++)
        if (RUNTIMES[i]->add_frames)
            RUNTIMES[i]->add_frames(crash, thread, walk);
}

bool runtimes_find_global_lock(struct process *process, struct global_lock *lock)
{
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++)
        if (RUNTIMES[i]->find_global_lock && RUNTIMES[i]->find_global_lock(process, lock))
            return true;
    return false;
}

void runtimes_select_memory(struct process *process, const struct thread *thread,
                            const struct registers *registers, struct runtime_memory *memory)
{
    for (size_t i = 0; i < COUNT_OF(RUNTIMES); i++)
        if (RUNTIMES[i]->select_memory)
            RUNTIMES[i]->select_memory(process, thread, registers, memory);
}
