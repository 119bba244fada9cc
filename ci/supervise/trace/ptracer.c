#include "ci/supervise/trace/ptracer.h"

#include "base/time.h"
#include "ci/supervise/trace/dumper.h"
#include "ci/supervise/trace/ptrace_filter.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLLOWED                                                                                 \
    (long)(PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | \
           PTRACE_O_TRACEEXIT)
/* For a rival's PTRACE_DETACH to take effect once it has been allowed. */
#define DETACH_PATIENCE (10 * SECOND)

enum { MOST_RELEASED = 1024 };

struct traced_task {
    pid_t tid;
    bool exiting;       /* it will not stop again */
    struct maybe claim; /* of a rival that waits for us to let it go */
    struct last_signal last_signal;
};

struct ptracer {
    VECTOR(struct traced_task) tasks;
    pid_t released[MOST_RELEASED]; /* a ring of the tasks that ptrace filter were given */
    size_t releases;
    struct dumper *dumper;
    int listener;
    bool leaving;
};

static struct traced_task *task_of(struct ptracer *tracer, pid_t tid)
{
    FOR_EACH (task, &tracer->tasks)
        if (task->tid == tid)
            return task;
    struct traced_task *task = vector_add(&tracer->tasks);
    task->tid = tid;
    dumper_forget(tracer->dumper, tid); /* an earlier process of that id may have ended untraced */
    return task;
}

static void drop_task(struct ptracer *tracer, pid_t tid)
{
    struct traced_task *task = task_of(tracer, tid);
    if (task->claim.known)
        ptrace_filter_allow(tracer->listener, (uint64_t)task->claim.value);
    *task = tracer->tasks.items[--tracer->tasks.count];
}

struct ptracer *ptracer_new(pid_t child, struct deaths *deaths, bool full, struct error *error)
{
    if (ptrace(PTRACE_SEIZE, child, 0, FOLLOWED))
        return error_set_errno(error, "the system forbids tracing"), NULL;
    struct ptracer *tracer = NEW(struct ptracer);
    *tracer = (struct ptracer){.dumper = dumper_new(deaths, full), .listener = -1};
    task_of(tracer, child);
    return tracer;
}

void ptracer_free(struct ptracer *tracer)
{
    if (!tracer)
        return;
    dumper_free(tracer->dumper);
    vector_release(&tracer->tasks);
    free(tracer);
}

static int event_detail(pid_t tid)
{
    unsigned long detail = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0, &detail);
    return (int)detail;
}

/* A thread that calls exec takes over the id of its process, and its own id is never heard of again. */
static void note_exec(struct ptracer *tracer, pid_t tid)
{
    pid_t former = event_detail(tid);
    if (former > 0 && former != tid)
        drop_task(tracer, former);
    struct traced_task *task = task_of(tracer, tid);
    *task = (struct traced_task){tid, .claim = task->claim};
}

static void note_exit(struct ptracer *tracer, struct traced_task *task)
{
    int status = event_detail(task->tid);
    task->exiting = true;
    if (WIFSIGNALED(status))
        dumper_thread_exits(tracer->dumper, task->tid, WTERMSIG(status), &task->last_signal);
}

/* The kernel lets no signal kill process 1 of a pid namespace while it is traced, so a fault there repeats
 * for ever. True if its core has been taken, and it must be let go to die. */
static bool note_signal(struct ptracer *tracer, struct traced_task *task)
{
    struct last_signal before = task->last_signal, *last_signal = &task->last_signal;
    struct task_status status;
    last_signal_read(task->tid, last_signal);
    int signal = last_signal->info.si_signo;
    bool doomed = last_signal->info.si_code > 0 && signal == before.info.si_signo &&
                  !memcmp(last_signal->registers, before.registers, sizeof before.registers) &&
                  task_status_read(task->tid, &status) && status.inner_pid == 1 &&
                  !(status.caught >> (signal - 1) & 1);
    if (doomed)
        dumper_thread_doomed(tracer->dumper, &status, last_signal);
    return doomed;
}

static void take_stop(struct ptracer *tracer, pid_t tid, int event, int signal)
{
    if (event == PTRACE_EVENT_EXEC)
        note_exec(tracer, tid);
    struct traced_task *task = task_of(tracer, tid);
    if (event == PTRACE_EVENT_EXIT)
        note_exit(tracer, task);
    bool doomed = !event && signal_dumps(signal) && note_signal(tracer, task);

    long passed = event ? 0 : signal;
    if (task->claim.known || tracer->leaving || doomed) {
        ptrace(PTRACE_DETACH, tid, 0, passed);
        drop_task(tracer, tid);
    } else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        ptrace(PTRACE_LISTEN, tid, 0, 0); /* job control has stopped it, and it stays so */
    } else {
        ptrace(PTRACE_CONT, tid, 0, passed);
    }
}

void ptracer_take(struct ptracer *tracer, pid_t tid, int status)
{
    if (WIFSTOPPED(status)) {
        take_stop(tracer, tid, status >> 16, WSTOPSIG(status));
    } else {
        drop_task(tracer, tid);
        dumper_forget(tracer->dumper, tid);
    }
}

/* Only a stopped task can be let go. One that asks to be traced by its parent is itself the waiting caller:
 * the interrupt ends its wait, and it calls again afterwards. */
static void step_aside(struct ptracer *tracer, const struct claim *claim)
{
    bool ours = claim->target && !ptrace(PTRACE_INTERRUPT, claim->target, 0, 0);
    struct traced_task *task = ours ? task_of(tracer, claim->target) : NULL;
    if (task && !task->exiting && !task->claim.known) {
        task->claim = known((int64_t)claim->id);
        tracer->released[tracer->releases++ % MOST_RELEASED] = task->tid;
    } else {
        ptrace_filter_allow(tracer->listener, claim->id);
    }
}

static void take_back(struct ptracer *tracer, const struct claim *claim)
{
    struct task_status status;
    pid_t target = claim->target;
    /* The call will fail unless the target is stopped for this very caller. */
    bool wanted = !tracer->leaving && target && task_status_read(target, &status) && status.state == 't' &&
                  status.tracer == claim->caller && task_descends_from(target, getpid());
    ptrace_filter_allow(tracer->listener, claim->id);
    for (int64_t deadline = time_monotonic() + DETACH_PATIENCE; wanted && time_monotonic() < deadline;
         usleep(20)) {
        /* Refused with no tracer in the way, it will be refused for good. */
        wanted = task_status_read(target, &status) && !task_has_ended(&status) && status.tracer;
        if (!ptrace(PTRACE_SEIZE, target, 0, FOLLOWED)) {
            task_of(tracer, target);
            return;
        }
    }
}

/* The target's id in our pid namespace; 0 if it is not one of the tree's. */
static pid_t resolve_target(const struct ptracer *tracer, const struct claim *claim)
{
    if (!claim->target || task_is_known_as(claim->target, claim->caller, claim->target))
        return claim->target ?: claim->caller;
    FOR_EACH (task, &tracer->tasks)
        if (task_is_known_as(task->tid, claim->caller, claim->target))
            return task->tid;
    for (size_t i = 0; i < MIN(tracer->releases, MOST_RELEASED); i++)
        if (task_is_known_as(tracer->released[i], claim->caller, claim->target))
            return tracer->released[i];
    return 0;
}

void ptracer_hear(struct ptracer *tracer, int listener)
{
    struct claim claim;
    tracer->listener = listener;
    if (!ptrace_filter_hear(listener, &claim))
        return;
    claim.target = resolve_target(tracer, &claim);
    (claim.kind == CLAIM_ATTACH ? step_aside : take_back)(tracer, &claim);
}

void ptracer_leave(struct ptracer *tracer)
{
    tracer->leaving = true;
    FOR_EACH (task, &tracer->tasks)
        ptrace(PTRACE_INTERRUPT, task->tid, 0, 0);
}

bool ptracer_has_left(const struct ptracer *tracer)
{
    FOR_EACH (task, &tracer->tasks)
        if (!task->exiting)
            return false;
    return true;
}
