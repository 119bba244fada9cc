/* What the analyzer asks of language runtimes. Each has a folder here and a row in runtimes.c, and the rest
 * of the analyzer knows none by name. Each hook first makes sure, cheaply, that its runtime is there. */
#pragma once

#include "analyzer/forensics/crash.h"

/* A call of an interpreted function. The texts live in the process's arena. */
struct interpreted_frame {
    enum frame_kind kind;
    const char *function, *file;
    int line; /* 0 if unknown */
};

/* Memory for a specimen. */
struct runtime_memory {
    range_list *verbatim;
    range_list *guessed; /* it may be anything, so copies of the arguments and the environment are blanked */
    uint64_t other_sp;   /* where the thread has left another stack; or 0 */
};

/* A lock without which no thread can run the runtime's code. */
struct global_lock {
    const char *name;
    struct region place; /* a thread that waits for it waits on a futex in there */
    int32_t holder;
};

/* Any hook may be NULL. The functions below say what each does. */
struct runtime {
    struct thread *(*failed_thread)(struct process *);
    enum step_result (*step)(struct process *, const struct position *frame, struct position *caller);
    void (*explain)(struct crash *);
    void (*add_frames)(struct crash *, const struct thread *, struct walk *);
    bool (*find_global_lock)(struct process *, struct global_lock *);
    void (*select_memory)(struct process *, const struct thread *, const struct registers *,
                          struct runtime_memory *);
};
extern const struct runtime PYTHON_RUNTIME, GO_RUNTIME, RUST_RUNTIME;

/* The thread that failed. That is the first, which dumped the core, unless a runtime passed the signal on. */
struct thread *runtimes_failed_thread(struct process *process);
/* Leaves a frame that call frame information cannot: one that switched stacks, or that no call made.
 * STEP_NO_RULE for any other. */
enum step_result runtimes_step(struct process *process, const struct position *frame,
                               struct position *caller);
/* Puts the runtime's last words, and what they mean, into the record. */
void runtimes_explain(struct crash *crash);
/* Puts a thread's interpreted frames into its walk, in place of the interpreter's frames that run them. */
void runtimes_add_frames(struct crash *crash, const struct thread *thread, struct walk *walk);
/* False unless a runtime has such a lock, and a thread holds it. */
bool runtimes_find_global_lock(struct process *process, struct global_lock *lock);
/* Appends what the hooks would read about a thread, judging by the core alone. `registers` are the thread's
 * own, or those of one of its signal frames. */
void runtimes_select_memory(struct process *process, const struct thread *thread,
                            const struct registers *registers, struct runtime_memory *memory);
