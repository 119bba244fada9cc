#include "ingest/pool/process.h"

#include "base/text.h"
#include "ingest/child/main.h"
#include "ingest/pool/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child's end gets a number above those that it will be moved to. */
static bool make_channel(int *ours, int *theirs)
{
    int ends[2], room = 4 << 20;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return false;
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    *ours = ends[0];
    *theirs = fcntl(ends[1], F_DUPFD_CLOEXEC, ANSWERS_FD + 1);
    close(ends[1]);
    return *theirs >= 0;
}

static int spawn(pid_t *pid, int jobs, int answers)
{
    static const char *const INHERITED[] = {
        "LD_LIBRARY_PATH=", "ASAN_OPTIONS=", "UBSAN_OPTIONS=", "LSAN_OPTIONS="};
    GUARD(vector_release) VECTOR(char *) environment = {0};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(INHERITED); i++)
            if (text_starts_with(*variable, INHERITED[i]))
                *vector_add(&environment) = *variable;
    vector_add(&environment);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, jobs, JOBS_FD);
    posix_spawn_file_actions_adddup2(&actions, answers, ANSWERS_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    int result = posix_spawn(pid, "/proc/self/exe", &actions, NULL,
                             (char *[]){"epicore", CHILD_ARGUMENT, NULL}, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

pid_t child_process_start(int *jobs, int *answers, struct error *error)
{
    GUARD(close) int their_jobs = -1;
    GUARD(close) int their_answers = -1;
    pid_t pid = -1;
    *jobs = *answers = -1;
    if (make_channel(jobs, &their_jobs) && make_channel(answers, &their_answers) &&
        !(errno = spawn(&pid, their_jobs, their_answers)))
        return pid;
    error_set_errno(error, "cannot start a child from /proc/self/exe");
    close_guard(jobs);
    close_guard(answers);
    return -1;
}

#ifdef EPICORE_SANITIZED
void child_process_dismiss(pid_t pid UNUSED)
{
}

/* The leak check runs as a child exits, and a sanitizer's finding must not pass for a bad core. */
int child_process_end(pid_t pid, bool gently)
{
    int status = 0;
    if (!gently)
        kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    if (WIFEXITED(status) && WEXITSTATUS(status) && WEXITSTATUS(status) != EXIT_OUT_OF_MEMORY &&
        WEXITSTATUS(status) != EXIT_UNCONFINED)
        _exit(WEXITSTATUS(status));
    return status;
}
#else
/* A child holds nothing that needs tidying. */
void child_process_dismiss(pid_t pid)
{
    kill(pid, SIGKILL);
}

int child_process_end(pid_t pid, bool gently UNUSED)
{
    int status = 0;
    child_process_dismiss(pid);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}
#endif

void child_process_explain(int status, uint64_t memory_limit, struct error *cause)
{
    if (WIFSIGNALED(status))
        error_set(cause, "the analyzer died on it (%s)", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY)
        error_set(cause, "the analyzer needs more than %" PRIu64 " MiB; see --memory-limit",
                  memory_limit / MIB);
    else if (WEXITSTATUS(status) == EXIT_UNCONFINED)
        error_set(cause, "the analyzer reads uploads only under seccomp, which this system lacks");
    else
        error_set(cause, "the analyzer gave up on it (exit status %d)", WEXITSTATUS(status));
}
