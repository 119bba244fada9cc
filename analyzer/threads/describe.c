/* Puts the threads into the record, in groups that have one stack and one wait. */
#include "analyzer/forensics/crash.h"
#include "analyzer/runtimes/runtimes.h"
#include "analyzer/threads/shared_mutex.h"
#include "analyzer/unwind/recursion.h"
#include "analyzer/variables/globals.h"
#include "analyzer/variables/trace.h"

/* A record that is stored has to fit in an import. */
enum { MOST_STORED_FRAMES = 1 << 15, MOST_WALKED_IN_ALL = 1 << 23, MOST_NAMED_LOCKS = 32 };
#define FIRST_READ (8 * KIB)

struct thread_lister {
    struct crash *crash;
    bool is_complete; /* no limit on the record applies */
    struct map groups;
    size_t frames, walked, named_locks, left_out;
};

static bool takes_pthread_lock(const char *name)
{
    return name && strstr(name, "pthread_") && strstr(name, "lock") && !strstr(name, "gthread");
}

/* The argument of the innermost call to the threads library, as the source spells it. */
static const char *trace_lock_name(struct crash *crash, const struct walk *walk)
{
    enum { NEAR_TOP = 6 };
    struct process *process = crash->process;
    size_t caller = 0, count = MIN(walk->frames.count, NEAR_TOP);
    for (size_t i = 0; i < count; i++)
        if (takes_pthread_lock(code_name(process, walked_pc(&walk->frames.items[i]))))
            caller = i + 1;
    /* A stripped C library may have jumped on to a function without a name. The call still has one. */
    for (size_t i = 1; i < count && !caller; i++) {
        const struct walked_frame *frame = &walk->frames.items[i];
        if (!frame->interrupted &&
            takes_pthread_lock(global_callee_name(process, &process->arena, frame->pc)))
            caller = i;
    }
    GUARD(tracer_free) struct tracer *tracer = tracer_new(crash->process, walk);
    return caller ? record_text(crash->record,
                                trace_library_object(tracer, caller, crash->process->arch->arguments[0]))
                  : NULL;
}

static const char *lock_name(struct thread_lister *lister, const struct wait *wait, const struct walk *walk)
{
    struct crash *crash = lister->crash;
    if (wait->lock_name || !wait->lock || lister->named_locks++ >= MOST_NAMED_LOCKS)
        return record_text(crash->record, wait->lock_name);
    const char *traced = wait->kind == WAIT_LOCK ? NULL : trace_lock_name(crash, walk);
    return traced
               ?: record_text(crash->record, global_name(crash->process, &crash->process->arena, wait->lock));
}

static void add_group(struct thread_lister *lister, const struct waiter *waiter, struct walk *walk)
{
    struct record *record = lister->crash->record;
    struct thread_group *group = vector_add(&record->threads);
    const struct wait *wait = &waiter->wait;
    group->name = record_text(record, waiter->thread->name);
    group->state = waiter->role;
    group->waits_for = wait->kind;
    group->lock = (struct maybe){(int64_t)wait->lock, wait->lock != 0};
    group->lock_name = lock_name(lister, wait, walk);
    group->holder = (struct maybe){wait->holder, wait->holder != 0};
    group->waiters = known((int64_t)waiter->waiters);
    crash_add_frames(lister->crash, waiter->thread, walk, &group->frames);
    lister->frames += group->frames.count;
}

/* A thread that others wait for is a group of its own. */
static struct map_entry *find_group(struct thread_lister *lister, const struct waiter *waiter,
                                    const struct walk *walk)
{
    GUARD(vector_release) VECTOR(uint64_t) key = {0};
    *vector_add(&key) =
        waiter->waiters || waiter->role == THREAD_DEADLOCKED ? (uint64_t)waiter->thread->tid : 0;
    *vector_add(&key) = waiter->wait.kind;
    *vector_add(&key) = waiter->wait.lock;
    *vector_add(&key) = (uint64_t)waiter->wait.holder;
    FOR_EACH (frame, &walk->frames)
        *vector_add(&key) = frame->pc;
    return map_add(&lister->groups, key.items, key.count * sizeof *key.items);
}

static void add_thread(struct thread_lister *lister, const struct waiter *waiter, struct walk *walk)
{
    struct record *record = lister->crash->record;
    recursion_fold(walk);
    struct map_entry *entry = find_group(lister, waiter, walk);
    bool is_full = lister->frames > MOST_STORED_FRAMES || record->threads.count == RECORD_MOST_ITEMS;
    if (!entry->value && is_full && !lister->is_complete) {
        lister->left_out++;
        return;
    }
    if (!entry->value) {
        entry->value =
            arena_copy_span(&lister->crash->process->arena, &record->threads.count, sizeof(size_t));
        add_group(lister, waiter, walk);
    }
    struct thread_group *group = &record->threads.items[*(size_t *)entry->value];
    if (group->tids.count < RECORD_MOST_ITEMS || lister->is_complete)
        *vector_add(&group->tids) = waiter->thread->tid;
    group->count = known(group->count.value + 1);
}

static void walk_thread(struct thread_lister *lister, const struct waiter *waiter)
{
    if (lister->walked > MOST_WALKED_IN_ALL) {
        lister->left_out++;
        return;
    }
    GUARD(walk_release) struct walk walk = {0};
    walk_stack(lister->crash->process, &waiter->thread->registers, &walk);
    lister->walked += walk.frames.count;
    runtimes_add_frames(lister->crash, waiter->thread, &walk);
    add_thread(lister, waiter, &walk);
}

static int by_size_then_tid(const void *left, const void *right)
{
    const struct thread_group *a = left, *b = right;
    return a->count.value != b->count.value ? COMPARE(b->count.value, a->count.value)
                                            : COMPARE(*a->tids.items, *b->tids.items);
}

/* The threads that tell the most are the last to be left out. */
static void list_threads(struct thread_lister *lister, const struct wait_graph *graph)
{
    struct record *record = lister->crash->record;
    add_thread(lister, graph->threads.items, &lister->crash->walk);
    for (enum thread_role role = THREAD_DEADLOCKED; role <= THREAD_IDLE; role++)
        for (size_t i = 1; i < graph->threads.count; i++)
            if (graph->threads.items[i].role == role)
                walk_thread(lister, &graph->threads.items[i]);
    if (record->threads.items)
        qsort(record->threads.items + 1, record->threads.count - 1, sizeof *record->threads.items,
              by_size_then_tid);
    if (lister->left_out)
        record_add_problem(record, "the stacks of %zu threads are left out, because there are too many",
                           lister->left_out);
}

/* A specimen of an ordinary crash has lost the other threads. */
static bool may_be_hang(const struct crash *crash)
{
    const struct core *core = &crash->process->core;
    const struct features *features = &crash->record->features;
    if (core->notes_cut || core->original.thread_count > core->threads.count)
        return false;
    return features->aborted.value || signal_may_end_hang(&crash->signal) ||
           features->sender == SENDER_OUTSIDE;
}

/* An abort that gives its own reason is ordinary, and pays for no stacks unless threads are stuck. */
static bool has_own_reason(const struct record *record)
{
    bool is_sent =
        record->features.sender == SENDER_OTHER_PROCESS || record->features.sender == SENDER_OUTSIDE;
    return record->signal && !is_sent && (record->message || record->exception);
}

void crash_describe_threads(struct crash *crash, bool all)
{
    struct process *process = crash->process;
    struct record *record = crash->record;
    bool suspected = may_be_hang(crash);
    if (!suspected && !all)
        return;
    GUARD(wait_graph_release) struct wait_graph graph = {0};
    wait_graph_read(process, &crash->registers, &graph);
    if (all || !has_own_reason(record))
        shared_mutex_find_waits(process, &graph);
    wait_graph_solve(&graph);
    bool is_stuck = graph.deadlocked || graph.blocked_on_locks;
    suspected &= is_stuck || (!has_own_reason(record) && graph.threads.count > 1);
    if (suspected) {
        record->features.wait_cycle = known((int64_t)graph.deadlocked);
        record->features.blocked_threads = known((int64_t)graph.blocked);
        record->features.gil_holder = (struct maybe){graph.global_lock_holder, graph.global_lock_holder != 0};
    }
    if (!suspected && !all)
        return;
    for (size_t i = 1; i < process->core.threads.count; i++) {
        struct range top = thread_stack_top(process, &process->core.threads.items[i], FIRST_READ);
        core_expect(&process->core, top.offset, top.size);
    }
    if (image_incomplete(process->core.image))
        return;
    struct thread_lister lister = {crash, all};
    list_threads(&lister, &graph);
    map_release(&lister.groups);
}
