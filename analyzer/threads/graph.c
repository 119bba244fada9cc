#include "analyzer/threads/graph.h"

#include "analyzer/process/signal_frame.h"
#include "analyzer/runtimes/runtimes.h"

/* A thread that aborts the process holds the lock only because it is running, and keeps nobody waiting. */
static void add_global_lock(struct process *process, const struct registers *first, struct wait_graph *graph)
{
    struct global_lock lock;
    if (!runtimes_find_global_lock(process, &lock))
        return;
    graph->global_lock_holder = lock.holder;
    if (lock.holder == graph->threads.items->thread->tid && signal_just_raised(process, first))
        return;
    FOR_EACH (waiter, &graph->threads) {
        const struct registers *registers =
            waiter == graph->threads.items ? first : &waiter->thread->registers;
        uint64_t futex = registers->value[process->arch->syscall_arguments[0]];
        if (waiter->wait.kind && region_has(lock.place, futex) && waiter->thread->tid != lock.holder)
            waiter->wait = (struct wait){WAIT_LOCK, lock.place.start, lock.name, lock.holder};
    }
}

void wait_graph_read(struct process *process, const struct registers *first, struct wait_graph *graph)
{
    FOR_EACH (thread, &process->core.threads) {
        vector_add(&graph->threads)->thread = thread;
        map_add(&graph->identities, &thread->tid, sizeof thread->tid)->value = thread;
        if (thread->thread_pointer)
            map_add(&graph->identities, &thread->thread_pointer, sizeof thread->thread_pointer)->value =
                thread;
    }
    FOR_EACH (waiter, &graph->threads) {
        bool is_first = waiter == graph->threads.items;
        if (!is_first || !signal_just_raised(process, first))
            waiter->wait =
                wait_of(process, &graph->identities, is_first ? first : &waiter->thread->registers);
    }
    add_global_lock(process, first, graph);
}

static void link_waiters(struct wait_graph *graph)
{
    FOR_EACH (waiter, &graph->threads) {
        const struct thread *holder =
            map_get(&graph->identities, &waiter->wait.holder, sizeof waiter->wait.holder);
        if (!holder || !waiter->wait.holder)
            continue;
        waiter->awaited = graph->threads.items + (holder - graph->threads.items->thread);
        waiter->awaited->uncounted++;
    }
}

/* From the ends of the queues inwards. The threads that this never reaches are those on cycles. */
static void count_waiters(struct wait_graph *graph)
{
    GUARD(vector_release) VECTOR(struct waiter *) ready = {0};
    FOR_EACH (waiter, &graph->threads)
        if (!waiter->uncounted)
            *vector_add(&ready) = waiter;
    while (ready.count) {
        struct waiter *waiter = ready.items[--ready.count];
        if (!waiter->awaited)
            continue;
        waiter->awaited->waiters += 1 + waiter->waiters;
        if (!--waiter->awaited->uncounted)
            *vector_add(&ready) = waiter->awaited;
    }
}

/* A cycle in which one wait has a time limit is no deadlock: that thread is what the others wait for. */
static void mark_cycle(struct waiter *first)
{
    struct waiter *timed = NULL;
    size_t behind = 0;
    for (struct waiter *member = first; member->uncounted; member = member->awaited) {
        member->uncounted = 0;
        behind += 1 + member->waiters;
        timed = member->wait.timed ? member : timed;
    }
    for (struct waiter *member = first; !member->role; member = member->awaited) {
        member->role = timed ? THREAD_BLOCKED : THREAD_DEADLOCKED;
        member->waiters += timed != NULL; /* the one before it on the cycle */
    }
    if (timed) {
        timed->role = THREAD_BLOCKING;
        timed->waiters = behind - 1;
    }
}

static enum thread_role role_off_cycle(const struct waiter *waiter)
{
    enum wait_kind kind = waiter->wait.kind;
    if (waiter->waiters && !waiter->awaited)
        return THREAD_BLOCKING;
    if (wait_is_for_lock(kind) || kind == WAIT_JOIN)
        return THREAD_BLOCKED;
    return kind == WAIT_NONE || kind == WAIT_SYSTEM_CALL ? THREAD_BUSY : THREAD_IDLE;
}

void wait_graph_solve(struct wait_graph *graph)
{
    link_waiters(graph);
    count_waiters(graph);
    FOR_EACH (waiter, &graph->threads) {
        if (waiter->uncounted)
            mark_cycle(waiter);
        if (!waiter->role)
            waiter->role = role_off_cycle(waiter);
        graph->deadlocked += waiter->role == THREAD_DEADLOCKED;
        graph->blocked_on_locks += wait_is_for_lock(waiter->wait.kind);
        graph->blocked += wait_is_for_lock(waiter->wait.kind) || waiter->wait.kind == WAIT_JOIN;
    }
}

void wait_graph_release(struct wait_graph *graph)
{
    vector_release(&graph->threads);
    map_release(&graph->identities);
}

/* A thread's descriptor lies at the root of its stack. */
struct range thread_stack_top(const struct process *process, const struct thread *thread, uint64_t most)
{
    uint64_t sp = thread->registers.value[process->arch->sp];
    struct region stack = memory_stack(process, sp);
    if (thread->thread_pointer > sp && region_has(stack, thread->thread_pointer))
        stack.end = thread->thread_pointer;
    return (struct range){sp, region_has(stack, sp) ? MIN(stack.end - sp, most) : 0};
}
