#include "analyzer/threads/shared_mutex.h"

#include "analyzer/process/loader.h"
#include "analyzer/variables/flow.h"
#include "analyzer/variables/globals.h"
#include "analyzer/variables/trace.h"
#include "base/text.h"

enum { MOST_FRAMES = 16, MOST_EXAMINED = 64 };

enum lock_call { CALL_OTHER, CALL_LOCKS, CALL_SHARES, CALL_UNLOCKS };

/* Optimized code calls the mutex's own functions. Unoptimized code calls a guard's constructor, whose second
 * argument is the mutex. */
static enum lock_call lock_call_of(const char *name, int *argument)
{
    const char *last =
        text_starts_with(name, "std::") && strstr(name, "::shared_") ? strrchr(name, ':') : NULL;
    if (!last && text_starts_with(name, "std::") && strstr(name, "::__shared_mutex_base::"))
        last = strrchr(name, ':');
    if (!last || !strstr(name, "_mutex"))
        return CALL_OTHER;
    const char *member = last + 1;
    *argument = !text_starts_with(member, "lock") || text_starts_with(member, "lock_guard");
    if (*member == '~' || text_starts_with(member, "unlock"))
        return CALL_UNLOCKS;
    if (text_among(member, (const char *const[]){"lock", "unique_lock", "lock_guard", "scoped_lock", NULL}))
        return CALL_LOCKS;
    return text_among(member, (const char *const[]){"lock_shared", "shared_lock", NULL}) ? CALL_SHARES
                                                                                         : CALL_OTHER;
}

/* What the call that returns to an address does. For one that takes a mutex, `lock` is how the source spells
 * that, or NULL. */
static enum lock_call read_call(struct process *process, uint64_t returns_to, const char **lock)
{
    int argument = 0;
    enum lock_call call = lock_call_of(global_callee_name(process, &process->arena, returns_to), &argument);
    if (call != CALL_LOCKS && call != CALL_SHARES)
        return call;
    struct walk walk = {.frames = {&(struct walked_frame){returns_to, .trust = TRUST_CFI}, 1}};
    GUARD(tracer_free) struct tracer *tracer = tracer_new(process, &walk);
    int reg = process->arch->arguments[argument];
    struct term address = trace_register(tracer, 0, reg);
    if (address.style == TERM_NUMBER && !address.index.scale)
        *lock = global_name(process, &process->arena, address.offset);
    else
        *lock = arena_copy(&process->arena, trace_library_object(tracer, 0, reg));
    return call;
}

/* The outermost such call is the one in the user's code. */
static void find_wait(struct process *process, struct waiter *waiter)
{
    GUARD(walk_release) struct walk walk = {0};
    walk_stack(process, &waiter->thread->registers, &walk);
    for (size_t i = 1; i < MIN(walk.frames.count, MOST_FRAMES); i++) {
        const char *lock = NULL;
        enum lock_call call = read_call(process, walk.frames.items[i].pc, &lock);
        if (call == CALL_LOCKS || call == CALL_SHARES)
            waiter->wait = (struct wait){WAIT_LOCK, .lock_name = lock};
    }
}

/* Goes backwards from the call at which a frame stands. */
static bool frame_holds(struct process *process, uint64_t pc, const char *wanted)
{
    GUARD(flow_release) struct flow flow = {0};
    flow_read(process, pc, scopes_function(process, pc), &flow);
    GUARD(free) bool *seen = must_allocate(flow.nodes.count + 1, sizeof *seen);
    GUARD(vector_release) VECTOR(const struct flow_node *) pending = {0};
    *vector_add(&pending) = flow_node_at(&flow, pc);
    while (pending.count) {
        const struct flow_node *node = pending.items[--pending.count];
        struct flow_edges edges = node ? flow_edges_to(&flow, node) : (struct flow_edges){0};
        if (!edges.count || node->address == flow.entry)
            return false;
        FOR_EACH (edge, &edges) {
            const struct flow_node *before = &flow.nodes.items[edge->from];
            const char *lock = NULL;
            if (seen[edge->from])
                continue;
            seen[edge->from] = true;
            enum lock_call call =
                before->kind == INSTRUCTION_CALL ? read_call(process, before->end, &lock) : CALL_OTHER;
            if (call == CALL_UNLOCKS)
                return false;
            if (call != CALL_LOCKS || !text_equal(lock, wanted))
                *vector_add(&pending) = before;
        }
    }
    return true;
}

static bool thread_holds(struct process *process, const struct thread *thread, const char *lock)
{
    GUARD(walk_release) struct walk walk = {0};
    walk_stack(process, &thread->registers, &walk);
    for (size_t i = 0; i < MIN(walk.frames.count, MOST_FRAMES); i++)
        if (walk.frames.items[i].trust <= TRUST_CFI &&
            frame_holds(process, walked_pc(&walk.frames.items[i]), lock))
            return true;
    return false;
}

/* One spelling may stand for several mutexes, so it must fit one thread alone. 0 otherwise. */
static int32_t find_writer(struct process *process, const struct wait_graph *graph, const char *lock)
{
    int32_t writer = 0;
    size_t examined = 0;
    FOR_EACH (waiter, &graph->threads) {
        enum wait_kind kind = waiter->wait.kind;
        if (kind == WAIT_CONDITION || kind == WAIT_EVENT)
            continue;
        if (examined++ == MOST_EXAMINED)
            return 0;
        if (!thread_holds(process, waiter->thread, lock))
            continue;
        if (writer)
            return 0;
        writer = waiter->thread->tid;
    }
    return writer;
}

static bool uses_libcxx(struct process *process)
{
    FOR_EACH (module, &process->modules)
        if (text_starts_with(module->name, "libc++.so"))
            return true;
    return process->program &&
           module_variable(process, process->program, "_ZNSt3__119__shared_mutex_base4lockEv");
}

void shared_mutex_find_waits(struct process *process, struct wait_graph *graph)
{
    if (!uses_libcxx(process))
        return;
    FOR_EACH (waiter, &graph->threads)
        if (waiter->wait.kind == WAIT_CONDITION)
            find_wait(process, waiter);
    GUARD(map_release) struct map writers = {0};
    FOR_EACH (waiter, &graph->threads) {
        struct wait *wait = &waiter->wait;
        if (wait->kind != WAIT_LOCK || wait->lock || !wait->lock_name || writers.count == MOST_EXAMINED)
            continue;
        struct map_entry *entry = map_add(&writers, wait->lock_name, strlen(wait->lock_name));
        if (!entry->value) {
            wait->holder = find_writer(process, graph, wait->lock_name);
            entry->value = wait;
        }
        wait->holder = ((const struct wait *)entry->value)->holder;
    }
}
