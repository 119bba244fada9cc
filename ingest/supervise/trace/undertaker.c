#include "ingest/supervise/trace/undertaker.h"

#include "base/text.h"
#include "base/time.h"

#include <dirent.h>
#include <limits.h>
#include <sys/ptrace.h>
#include <unistd.h>

/* For threads that have been killed to come to their exit stop. One in an endless disk wait never does. */
#define THREADS_PATIENCE (5 * SECOND)
enum { MOST_HELD_PROGRAMS = 256 };

struct dying {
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

struct undertaker {
    struct deaths *deaths;
    bool full;
    VECTOR(struct dying) dying;
    VECTOR(struct held_program) programs;
};

void blow_read(pid_t tid, struct blow *blow)
{
    if (ptrace(PTRACE_GETSIGINFO, tid, 0, &blow->info) || !registers_read(tid, blow->registers))
        *blow = (struct blow){0};
}

struct undertaker *undertaker_new(struct deaths *deaths, bool full)
{
    struct undertaker *undertaker = NEW(struct undertaker);
    *undertaker = (struct undertaker){deaths, full};
    return undertaker;
}

void undertaker_free(struct undertaker *undertaker)
{
    if (!undertaker)
        return;
    FOR_EACH (program, &undertaker->programs) {
        struct stat status;
        if (!fstat(program->fd, &status) && !status.st_nlink)
            deaths_keep_binary(undertaker->deaths, program->fd, program->name);
        close(program->fd);
    }
    FOR_EACH (dying, &undertaker->dying)
        vector_release(&dying->threads);
    vector_release(&undertaker->dying);
    vector_release(&undertaker->programs);
    free(undertaker);
}

/* Tests build programs in folders that they then remove. */
static void hold_program(struct undertaker *undertaker, pid_t tid, const char *name)
{
    GUARD(close) int fd = task_file_open(tid, "exe");
    struct stat status;
    if (fd < 0 || fstat(fd, &status) || undertaker->programs.count == MOST_HELD_PROGRAMS)
        return;
    FOR_EACH (program, &undertaker->programs)
        if (program->device == status.st_dev && program->inode == status.st_ino)
            return;
    *vector_add(&undertaker->programs) = (struct held_program){fd, status.st_dev, status.st_ino, name};
    fd = -1;
}

static const char *program_of(struct arena *arena, const struct task_status *task)
{
    char path[PATH_MAX] = "";
    ssize_t length = readlink(arena_format(arena, "/proc/%d/exe", (int)task->tid), path, sizeof path - 1);
    return arena_copy(arena, length > 0 ? path_base_name(path_without_deleted(path)) : task->name);
}

static struct dying *dying_of(struct undertaker *undertaker, const struct task_status *task, int signal)
{
    FOR_EACH (dying, &undertaker->dying)
        if (dying->pid == task->pid)
            return dying;
    GUARD(arena_release) struct arena arena = {0};
    GUARD(buffer_release) struct buffer line = {.limit = RECORD_MOST_TEXT};
    struct deaths *deaths = undertaker->deaths;
    task_command_line(task->tid, &line);
    struct death *death = deaths_add(
        deaths,
        (struct death){task->pid, task->parent, signal, .program = program_of(&arena, task),
                       .command_line = buffer_text(&line),
                       .why_none = signal_dumps(signal) ? "no thread was seen to take the signal" : NULL});
    struct dying *dying = vector_add(&undertaker->dying);
    dying->pid = task->pid;
    if (death && signal_dumps(signal))
        dying->death = known(death - deaths->list.items);
    return dying;
}

static bool has_thread(const struct dying *dying, pid_t tid)
{
    FOR_EACH (thread, &dying->threads)
        if (thread->tid == tid)
            return true;
    return false;
}

static void await_thread(struct dying *dying, pid_t tid, int64_t deadline)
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
static void await_other_threads(struct dying *dying)
{
    GUARD(free) char *path = must_format("/proc/%d/task", (int)dying->pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    int64_t deadline = time_monotonic() + THREADS_PATIENCE, tid;
    for (const struct dirent *item; (item = readdir(folder));)
        if (text_to_integer(item->d_name, &tid) && !has_thread(dying, (pid_t)tid))
            await_thread(dying, (pid_t)tid, deadline);
    closedir(folder);
}

static void take_core(struct undertaker *undertaker, struct dying *dying, const struct task_status *task,
                      const siginfo_t *info)
{
    struct death *death = &undertaker->deaths->list.items[dying->death.value];
    struct error error;
    dying->death.known = false;
    death->self_sent = info && info->si_code <= 0 && info->si_pid == task->inner_pid;
    GUARD(close) int out = deaths_create_core(undertaker->deaths, death);
    struct sitter sitter = {task, &dying->threads, death->signal, info, death->command_line};
    if (out >= 0 && !portrait_write(&sitter, undertaker->full, out, &error))
        deaths_lose_core(undertaker->deaths, death, error.message);
    if (death->core)
        hold_program(undertaker, task->tid, death->program);
}

void undertaker_thread_exits(struct undertaker *undertaker, pid_t tid, int signal, const struct blow *blow)
{
    struct task_status task;
    struct thread_state state;
    if (!task_status_read(tid, &task))
        return;
    struct dying *dying = dying_of(undertaker, &task, signal);
    if (!dying->death.known)
        return;
    if (!thread_state_read(&task, &state)) {
        undertaker->deaths->list.items[dying->death.value].why_none = "it is not a 64-bit program";
        return;
    }
    *vector_add(&dying->threads) = state;
    /* A thread that had the same signal earlier, and handled it, has moved on since. */
    if (blow->info.si_signo == signal && !memcmp(blow->registers, state.registers, sizeof state.registers)) {
        await_other_threads(dying);
        take_core(undertaker, dying, &task, &blow->info);
    } else if (task.threads == 1 && dying->threads.count == 1) {
        take_core(undertaker, dying, &task, NULL); /* seccomp kills without showing a tracer the signal */
    }
}

void undertaker_thread_doomed(struct undertaker *undertaker, const struct task_status *task,
                              const struct blow *blow)
{
    struct dying *dying = dying_of(undertaker, task, blow->info.si_signo);
    if (!dying->death.known || !thread_state_read(task, vector_add(&dying->threads)))
        return;
    await_other_threads(dying);
    take_core(undertaker, dying, task, &blow->info);
}

void undertaker_forget(struct undertaker *undertaker, pid_t tid)
{
    FOR_EACH (dying, &undertaker->dying) {
        if (dying->pid == tid) {
            vector_release(&dying->threads);
            *dying = undertaker->dying.items[--undertaker->dying.count];
            return;
        }
    }
}
