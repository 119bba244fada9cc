#include "ci/supervise/trace/dumper.h"

#include "base/text.h"
#include "base/time.h"
#include "ci/supervise/trace/live_core.h"

#include <limits.h>
#include <sys/ptrace.h>
#include <unistd.h>

/* For threads that have been killed to come to their exit stop. One in an endless disk wait never does. */
#define THREADS_PATIENCE (5 * SECOND)
enum { MOST_HELD_PROGRAMS = 256 };

struct dying_process {
    pid_t pid;
    struct maybe death; /* its index, while the core is still to be taken */
    thread_states threads;
};

struct held_program {
    int fd;
    dev_t device;
    ino_t inode;
    const char *name;
};

struct dumper {
    struct deaths *deaths;
    bool full;
    VECTOR(struct dying_process) dying;
    VECTOR(struct held_program) programs;
};

struct dumper *dumper_new(struct deaths *deaths, bool full)
{
    struct dumper *dumper = NEW(struct dumper);
    *dumper = (struct dumper){deaths, full};
    return dumper;
}

void dumper_free(struct dumper *dumper)
{
    if (!dumper)
        return;
    FOR_EACH (program, &dumper->programs) {
        struct stat status;
        if (!fstat(program->fd, &status) && !status.st_nlink)
            deaths_keep_binary(dumper->deaths, program->fd, program->name);
        close(program->fd);
    }
    FOR_EACH (dying, &dumper->dying)
        vector_release(&dying->threads);
    vector_release(&dumper->dying);
    vector_release(&dumper->programs);
    free(dumper);
}

/* Tests build programs in folders that they then remove. */
static void hold_program(struct dumper *dumper, pid_t tid, const char *name)
{
    GUARD(close) int fd = task_file_open(tid, "exe");
    struct stat status;
    if (fd < 0 || fstat(fd, &status) || dumper->programs.count == MOST_HELD_PROGRAMS)
        return;
    FOR_EACH (program, &dumper->programs)
        if (program->device == status.st_dev && program->inode == status.st_ino)
            return;
    *vector_add(&dumper->programs) = (struct held_program){fd, status.st_dev, status.st_ino, name};
    fd = -1;
}

static const char *program_of(struct arena *arena, const struct task_status *task)
{
    char path[PATH_MAX] = "";
    ssize_t length = readlink(arena_format(arena, "/proc/%d/exe", (int)task->tid), path, sizeof path - 1);
    return arena_copy(arena, length > 0 ? path_base_name(path_without_deleted(path)) : task->name);
}

static struct death *add_death(struct deaths *deaths, const struct task_status *task, int signal)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer line = {.limit = RECORD_MOST_TEXT};
    task_command_line(task->tid, &line);
    return deaths_add(
        deaths,
        (struct death){task->pid, task->parent, signal, .program = program_of(&arena, task),
                       .command_line = buffer_text(&line),
                       .why_none = signal_dumps(signal) ? "no thread was seen to take the signal" : NULL});
}

static struct dying_process *dying_of(struct dumper *dumper, const struct task_status *task, int signal)
{
    FOR_EACH (dying, &dumper->dying)
        if (dying->pid == task->pid)
            return dying;
    struct deaths *deaths = dumper->deaths;
    struct death *death = add_death(deaths, task, signal);
    struct dying_process *dying = vector_add(&dumper->dying);
    dying->pid = task->pid;
    if (death && signal_dumps(signal))
        dying->death = known(death - deaths->list.items);
    return dying;
}

static bool has_thread(const struct dying_process *dying, pid_t tid)
{
    FOR_EACH (thread, &dying->threads)
        if (thread->tid == tid)
            return true;
    return false;
}

static void await_thread(struct dying_process *dying, pid_t tid, int64_t deadline)
{
    struct thread_state state;
    ptrace(PTRACE_INTERRUPT, tid, 0, 0); /* in case it has not been killed yet */
    for (struct task_status task;
         task_status_read(tid, &task) && !task_has_ended(&task) && task.tracer == getpid();) {
        if (thread_state_read(&task, &state)) {
            *vector_add(&dying->threads) = state;
            return;
        }
        if (time_monotonic() > deadline)
            return;
        usleep(200);
    }
}

/* Those that stopped before this one were let go, since older kernels keep the dumping thread waiting for
 * them. */
static void await_other_threads(struct dying_process *dying)
{
    GUARD(vector_release) task_list tids = task_threads(dying->pid);
    int64_t deadline = time_monotonic() + THREADS_PATIENCE;
    FOR_EACH (tid, &tids)
        if (!has_thread(dying, *tid))
            await_thread(dying, *tid, deadline);
}

static void take_core(struct dumper *dumper, struct dying_process *dying, const struct task_status *task,
                      const siginfo_t *info)
{
    struct death *death = &dumper->deaths->list.items[dying->death.value];
    struct error error;
    dying->death.known = false;
    death->self_sent = info && info->si_code <= 0 && info->si_pid == task->inner_pid;
    GUARD(close) int out = deaths_create_core(dumper->deaths, death);
    struct stopped_process process = {task, &dying->threads,     death->signal,
                                      info, death->command_line, death->program};
    if (out >= 0 && !live_core_write(&process, dumper->full, out, &error))
        deaths_lose_core(dumper->deaths, death, error.message);
    if (death->core)
        hold_program(dumper, task->tid, death->program);
}

void dumper_thread_exits(struct dumper *dumper, pid_t tid, int signal, const struct last_signal *last_signal)
{
    struct task_status task;
    struct thread_state state;
    if (!task_status_read(tid, &task))
        return;
    struct dying_process *dying = dying_of(dumper, &task, signal);
    if (!dying->death.known)
        return;
    if (!thread_state_read(&task, &state)) {
        dumper->deaths->list.items[dying->death.value].why_none = "it is not a 64-bit program";
        return;
    }
    *vector_add(&dying->threads) = state;
    /* A thread that had the same signal earlier, and handled it, has moved on since. */
    if (last_signal->info.si_signo == signal &&
        !memcmp(last_signal->registers, state.registers, sizeof state.registers)) {
        await_other_threads(dying);
        take_core(dumper, dying, &task, &last_signal->info);
    } else if (task.threads == 1 && dying->threads.count == 1) {
        take_core(dumper, dying, &task, NULL); /* seccomp kills without showing a tracer the signal */
    }
}

void dumper_thread_doomed(struct dumper *dumper, const struct task_status *task,
                          const struct last_signal *last_signal)
{
    struct dying_process *dying = dying_of(dumper, task, last_signal->info.si_signo);
    if (!dying->death.known || !thread_state_read(task, vector_add(&dying->threads)))
        return;
    await_other_threads(dying);
    take_core(dumper, dying, task, &last_signal->info);
}

void dumper_stop_process(pid_t pid)
{
    GUARD(vector_release) task_list tids = task_threads(pid);
    FOR_EACH (tid, &tids) {
        ptrace(PTRACE_SEIZE, *tid, 0, 0); /* which fails for one that is traced already */
        ptrace(PTRACE_INTERRUPT, *tid, 0, 0);
    }
}

bool dumper_take_snapshot(struct dumper *dumper, pid_t pid)
{
    struct dying_process running = {pid};
    struct task_status task;
    await_other_threads(&running);
    bool is_stopped = running.threads.count && task_status_read(running.threads.items->tid, &task);
    const struct death *death = is_stopped ? add_death(dumper->deaths, &task, 0) : NULL;
    if (death) {
        running.death = known(death - dumper->deaths->list.items);
        take_core(dumper, &running, &task, NULL);
    }
    vector_release(&running.threads);
    return is_stopped;
}

void dumper_forget(struct dumper *dumper, pid_t tid)
{
    FOR_EACH (dying, &dumper->dying) {
        if (dying->pid == tid) {
            vector_release(&dying->threads);
            *dying = dumper->dying.items[--dumper->dying.count];
            return;
        }
    }
}
