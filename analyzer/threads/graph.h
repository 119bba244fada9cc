/* Which threads wait for which. Each waits for one other at most, so the graph is trees and cycles. */
#pragma once

#include "analyzer/threads/wait.h"

struct waiter {
    const struct thread *thread;
    struct wait wait;

    /* Once the graph is solved. */
    struct waiter *awaited;
    enum thread_role role;
    size_t waiters; /* directly or through others, but not those on a cycle with it */
    size_t uncounted;
};

struct wait_graph {
    VECTOR(struct waiter) threads; /* in the core's order */
    struct map identities;
    int32_t global_lock_holder; /* 0 unless a thread holds a runtime's global lock */
    size_t deadlocked, blocked, blocked_on_locks;
};

/* Fills a zeroed graph with each thread's wait. `first` stands in for the first thread's registers. */
void wait_graph_read(struct process *process, const struct registers *first, struct wait_graph *graph);
void wait_graph_solve(struct wait_graph *graph);
void wait_graph_release(struct wait_graph *graph);
#define wait_graph_release_guard wait_graph_release

/* The part of a thread's stack that is in use, up to `most` bytes from the top. */
struct range thread_stack_top(const struct process *process, const struct thread *thread, uint64_t most);
