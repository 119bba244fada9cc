#include "ci/supervise/time_limit.h"

#include "base/text.h"
#include "ci/supervise/trace/dumper.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_SNAPSHOTS = 64 };

/* A shell or a make in this state is not what hangs. */
static bool only_waits_for_child(const struct task_status *task)
{
    GUARD(buffer_release) struct buffer call = {.limit = KIB};
    if (task->threads != 1 || !task_file_read(task->pid, "syscall", &call, NULL))
        return false;
    long number = strtol(buffer_text(&call), NULL, 10);
    return number == SYS_wait4 || number == SYS_waitid;
}

/* A process whose first thread has ended shows as a zombie. */
static bool is_alive(pid_t pid, struct task_status *task)
{
    return task_status_read(pid, task) && (!task_has_ended(task) || task->threads > 1);
}

static task_list list_suspects(void)
{
    GUARD(vector_release) task_list tree = task_descendants(getpid());
    task_list suspects = {0};
    struct task_status task;
    FOR_EACH (pid, &tree)
        if (is_alive(*pid, &task) && !only_waits_for_child(&task))
            *vector_add(&suspects) = *pid;
    return suspects;
}

/* All are stopped before any is read, so that none sees another go quiet. */
task_list time_limit_take_cores(struct deaths *deaths, bool full, void (*warn)(const char *message))
{
    GUARD(vector_release) task_list suspects = list_suspects();
    task_list aborted = {0};
    size_t count = MIN(suspects.count, MOST_SNAPSHOTS);
    warn(arena_format(&deaths->arena, "the time limit has passed; taking the core%s of %zu process%s%s",
                      plural(count), count, count == 1 ? "" : "es",
                      count < suspects.count ? ", the first of more" : ""));
    suspects.count = count;
    FOR_EACH (pid, &suspects)
        dumper_stop_process(*pid);
    struct dumper *dumper = dumper_new(deaths, full);
    FOR_EACH (pid, &suspects)
        if (!dumper_take_snapshot(dumper, *pid))
            *vector_add(&aborted) = *pid;
    dumper_free(dumper);
    FOR_EACH (pid, &aborted)
        kill(*pid, SIGABRT);
    return aborted;
}

bool time_limit_awaits_cores(const task_list *aborted)
{
    struct task_status task;
    FOR_EACH (pid, aborted)
        if (is_alive(*pid, &task))
            return true;
    return false;
}

void time_limit_kill_tree(void)
{
    GUARD(vector_release) task_list tree = task_descendants(getpid());
    FOR_EACH (pid, &tree)
        kill(*pid, SIGKILL);
}
