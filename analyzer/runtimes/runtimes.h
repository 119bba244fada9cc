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
    uint64_t other_sp; /* where the thread has left another stack; or 0 */
};

/* Any hook may be NULL. The functions below say what each does. */
struct runtime {
    enum step_result (*step)(struct process *, const struct position *frame, struct position *caller);
    void (*explain)(struct crash *);
    void (*add_frames)(struct crash *, const struct thread *, struct walk *);
    bool (*holds_global_lock)(struct process *, const struct thread *);
    void (*select_memory)(struct process *, const struct thread *, const struct registers *,
                          struct runtime_memory *);
};
extern const struct runtime PYTHON_RUNTIME, GO_RUNTIME, RUST_RUNTIME;

/* Leaves a frame that call frame information cannot: one that switched stacks, or that no call made.
 * STEP_NO_RULE for any other. */
enum step_result runtimes_step(struct process *process, const struct position *frame,
                               struct position *caller);
/* Puts the runtime's last words, and what they mean, into the record. */
void runtimes_explain(struct crash *crash);
/* Puts a thread's interpreted frames into its walk, in place of the interpreter's frames that run them. */
void runtimes_add_frames(struct crash *crash, const struct thread *thread, struct walk *walk);
/* Whether the thread holds the lock without which no other can run the runtime's code. */
bool runtimes_holds_global_lock(struct process *process, const struct thread *thread);
/* Appends what the hooks would read about a thread, judging by the core alone. `registers` are the thread's
 * own, or those of one of its signal frames. */
void runtimes_select_memory(struct process *process, const struct thread *thread,
                            const struct registers *registers, struct runtime_memory *memory);
