#include "ci/supervise/supervise.h"

#include "base/system/file.h"
#include "base/time.h"
#include "ci/supervise/kernel/watcher.h"
#include "ci/supervise/task.h"
#include "ci/supervise/time_limit.h"
#include "ci/supervise/trace/ptracer.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEAVING_PATIENCE (2 * SECOND)
#define DUMPING_PATIENCE MINUTE
#define KILLING_PATIENCE (10 * SECOND)

struct supervisor {
    const struct supervision *options;
    struct deaths *deaths;
    struct ending *ending;
    struct launch launch;
    struct ptracer *tracer;
    struct watcher *watcher;
    const char *why_none; /* for a crash that is only heard of once it is over */
    int signals;
    bool command_ended, tree_ended, impatient;
};

static void warn(const struct supervisor *supervisor, const char *message)
{
    supervisor->options->warn(message);
}

static bool start_watcher(struct supervisor *supervisor, const struct core_route *route, struct error *error)
{
    if (route->reach == REACH_NONE)
        return failure(error, "%s", route->why.message);
    /* Each core is held open until the end. */
    allow_many_open_files();
    supervisor->watcher = watcher_new(route, &supervisor->options->watched, supervisor->options->warn, error);
    return supervisor->watcher;
}

static bool start_tracer(struct supervisor *supervisor, struct error *error)
{
    supervisor->tracer =
        ptracer_new(supervisor->launch.pid, supervisor->deaths, supervisor->options->full, error);
    return supervisor->tracer;
}

/* Left to choose, it always runs the command: at worst only the signals are reported. */
static bool start_capture(struct supervisor *supervisor, struct error *error)
{
    struct arena *arena = &supervisor->deaths->arena;
    struct core_route route;
    struct error no_tracer, no_cores;
    if (supervisor->options->capture == CAPTURE_TRACE)
        return start_tracer(supervisor, error) || failure_within(error, "--capture trace");
    core_route_read(&route);
    if (supervisor->options->capture == CAPTURE_KERNEL)
        return start_watcher(supervisor, &route, error) || failure_within(error, "--capture kernel");
    if ((route.reach == REACH_SURE && start_watcher(supervisor, &route, &no_cores)) ||
        start_tracer(supervisor, &no_tracer))
        return true;
    if (start_watcher(supervisor, &route, &no_cores)) {
        warn(supervisor,
             arena_format(arena, "cores can be missed: %s, and %s", no_tracer.message, route.why.message));
    } else {
        supervisor->why_none = arena_format(arena, "%s, and %s", no_tracer.message, no_cores.message);
        warn(supervisor, arena_format(arena, "no core can be had: %s", supervisor->why_none));
    }
    return true;
}

static const char *why_none(const struct supervisor *supervisor, const siginfo_t *info)
{
    if (!signal_dumps(info->si_status))
        return NULL;
    if (supervisor->tracer)
        return "it was not being traced just then";
    if (supervisor->watcher && info->si_code == CLD_DUMPED)
        return "its core was not found; name its working folder with --cores-in, or use --capture trace";
    return supervisor->why_none
               ?: "the kernel wrote none: the process had a core size limit of 0, was not "
                  "dumpable or could not write the file; use --capture trace";
}

/* The task is a zombie, so /proc still names it. */
static void note_killed(struct supervisor *supervisor, const siginfo_t *info)
{
    struct task_status task;
    if (task_status_read(info->si_pid, &task) && task.pid == task.tid &&
        !deaths_find(supervisor->deaths, task.pid, info->si_status))
        deaths_add(supervisor->deaths,
                   (struct death){task.pid, task.parent, info->si_status,
                                  .self_sent = info->si_code != CLD_DUMPED, .program = task.name,
                                  .why_none = why_none(supervisor, info)});
}

/* False if no task has anything to tell. */
static bool hear_task(struct supervisor *supervisor)
{
    siginfo_t info = {0};
    int status;
    supervisor->tree_ended = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) && errno == ECHILD;
    if (!info.si_pid)
        return false;
    if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED)
        note_killed(supervisor, &info);
    if (waitpid(info.si_pid, &status, WNOHANG | __WALL) <= 0)
        return true;
    if (supervisor->tracer)
        ptracer_take(supervisor->tracer, info.si_pid, status);
    if (info.si_pid == supervisor->launch.pid && !WIFSTOPPED(status) && !supervisor->command_ended) {
        int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        *supervisor->ending =
            (struct ending){info.si_pid, signal, signal ? 128 + signal : WEXITSTATUS(status)};
        supervisor->command_ended = true;
    }
    return true;
}

/* The keys of a terminal signal the whole process group, so the command has those already. */
static void pass_signals_on(struct supervisor *supervisor)
{
    for (struct signalfd_siginfo info; read(supervisor->signals, &info, sizeof info) == sizeof info;) {
        int signal = (int)info.ssi_signo;
        bool from_keys = info.ssi_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
        if (signal == SIGCHLD)
            continue;
        supervisor->impatient |= supervisor->command_ended;
        if (!supervisor->command_ended && !from_keys)
            kill(supervisor->launch.pid, signal);
    }
}

/* A tree that never falls quiet must not keep signals and ptrace filter waiting, hence the bound on one turn.
 */
static void take_turn(struct supervisor *supervisor, int64_t timeout)
{
    enum { MOST_TASKS_A_TURN = 64 };
    int heard = 0;
    while (heard < MOST_TASKS_A_TURN && hear_task(supervisor))
        heard++;
    struct pollfd fds[] = {{supervisor->signals, POLLIN},
                           {supervisor->launch.listener, POLLIN},
                           {supervisor->watcher ? watcher_fd(supervisor->watcher) : -1, POLLIN}};
    poll(fds, COUNT_OF(fds), heard || supervisor->tree_ended ? 0 : (int)(timeout / 1000));
    if (fds[2].revents)
        watcher_step(supervisor->watcher);
    if (fds[1].revents & POLLIN)
        ptracer_hear(supervisor->tracer, supervisor->launch.listener);
    if (fds[0].revents)
        pass_signals_on(supervisor);
}

/* A process that could not be traced has been sent SIGABRT, and gets time to write its core. */
static void end_hung_tree(struct supervisor *supervisor)
{
    struct deaths *deaths = supervisor->deaths;
    GUARD(vector_release)
    task_list aborted = time_limit_take_cores(deaths, supervisor->options->full, supervisor->options->warn);
    deaths->ignores_kills = true;
    for (int64_t deadline = time_monotonic() + DUMPING_PATIENCE;
         time_limit_awaits_cores(&aborted) && time_monotonic() < deadline;)
        take_turn(supervisor, SECOND / 20);
    for (int64_t deadline = time_monotonic() + KILLING_PATIENCE;
         !supervisor->tree_ended && time_monotonic() < deadline;) {
        time_limit_kill_tree();
        take_turn(supervisor, SECOND / 20);
    }
    *supervisor->ending =
        (struct ending){supervisor->launch.pid, .status = STATUS_TIMED_OUT, .timed_out = true};
}

static void follow(struct supervisor *supervisor)
{
    int64_t limit = supervisor->options->time_limit, started = time_monotonic();
    while (!supervisor->command_ended && !supervisor->tree_ended) {
        int64_t left = limit ? started + limit - time_monotonic() : MINUTE;
        if (left <= 0) {
            end_hung_tree(supervisor);
            break;
        }
        take_turn(supervisor, MIN(left + SECOND / 1000, MINUTE));
    }
    int64_t deadline = time_monotonic() + supervisor->options->linger;
    while (!supervisor->tree_ended && !supervisor->impatient && time_monotonic() < deadline)
        take_turn(supervisor, SECOND / 20);
    if (!supervisor->tracer)
        return;
    ptracer_leave(supervisor->tracer);
    deadline = time_monotonic() + LEAVING_PATIENCE;
    while (!supervisor->tree_ended && !ptracer_has_left(supervisor->tracer) && time_monotonic() < deadline)
        take_turn(supervisor, SECOND / 20);
}

static bool run(struct supervisor *supervisor, const struct inheritance *inheritance, struct error *error)
{
    const text_list *command = supervisor->options->command;
    struct arena *arena = &supervisor->deaths->arena;
    char **words = arena_allocate(arena, command->count + 1, sizeof *words);
    memcpy(words, command->items, command->count * sizeof *words);
    const char *mark = arena_format(arena, "EPICORE_RUN=%d.%" PRId64, (int)getpid(), time_now());
    if (!launch_prepare(&supervisor->launch, words, mark, inheritance, error))
        return false;
    if (!start_capture(supervisor, error)) {
        launch_cancel(&supervisor->launch);
        return false;
    }
    launch_release(&supervisor->launch, supervisor->tracer    ? CAPTURE_TRACE
                                        : supervisor->watcher ? CAPTURE_KERNEL
                                                              : CAPTURE_NONE);
    if (supervisor->tracer && supervisor->launch.listener < 0)
        warn(supervisor,
             "seccomp cannot hold ptrace calls here, so LeakSanitizer is off and debuggers cannot attach");
    follow(supervisor);
    int cause = launch_finish(&supervisor->launch);
    supervisor->ending->ran = !cause;
    if (cause)
        warn(supervisor, arena_format(arena, "cannot run %s: %s", words[0], strerror(cause)));
    if (supervisor->watcher)
        watcher_finish(supervisor->watcher, mark, supervisor->deaths);
    return true;
}

bool supervise(const struct supervision *supervision, struct deaths *deaths, struct ending *ending,
               struct error *error)
{
    static const int HEARD[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    struct inheritance inheritance;
    sigset_t heard;
    sigemptyset(&heard);
    for (size_t i = 0; i < COUNT_OF(HEARD); i++)
        sigaddset(&heard, HEARD[i]);
    GUARD(close) int signals = signalfd(-1, &heard, SFD_NONBLOCK | SFD_CLOEXEC);
    if (signals < 0)
        return failure_errno(error, "cannot listen for signals");
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance.on_child);
    sigprocmask(SIG_BLOCK, &heard, &inheritance.mask);
    /* Daemons then stay in the tree, and their deaths are ours to hear. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    struct supervisor supervisor = {supervision, deaths, ending, .signals = signals};
    bool ran = run(&supervisor, &inheritance, error);
    ptracer_free(supervisor.tracer);
    watcher_free(supervisor.watcher);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    sigprocmask(SIG_SETMASK, &inheritance.mask, NULL);
    return ran;
}
