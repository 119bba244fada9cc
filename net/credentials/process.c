#include "net/credentials/process.h"

#include "base/stop.h"
#include "base/time.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_RUN MINUTE
enum { POLL_MILLISECONDS = 50 };

static int spawn(const char *command, int output, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int result =
        posix_spawn(pid, "/bin/sh", &actions, NULL, (char *[]){"sh", "-c", (char *)command, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

/* The end of the pipe is not waited for, because a daemon that the command starts may hold it open. */
static bool collect(pid_t pid, int fd, struct buffer *output, int *status, struct error *error)
{
    for (int64_t end = time_monotonic() + LONGEST_RUN; time_monotonic() < end && !stop_requested();) {
        bool has_ended = waitpid(pid, status, WNOHANG) == pid;
        char bytes[4096];
        ssize_t got;
        while ((got = read(fd, bytes, sizeof bytes)) > 0 && buffer_append(output, bytes, (size_t)got))
            continue;
        if (has_ended)
            return !output->overflowed || failure(error, "it printed too much");
        if (output->overflowed)
            break;
        poll(&(struct pollfd){fd, POLLIN}, got ? 1 : 0, got ? POLL_MILLISECONDS : 1);
    }
    kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
    return failure(error, "%s",
                   output->overflowed ? "it printed too much" : "it did not end within a minute");
}

bool credential_process_run(const char *command, struct buffer *output, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return failure_errno(error, "cannot run it");
    GUARD(close) int ours = ends[0];
    pid_t pid;
    int fault = spawn(command, ends[1], &pid);
    close(ends[1]);
    if (fault)
        return failure(error, "cannot run it: %s", strerror(fault));
    fcntl(ours, F_SETFL, O_NONBLOCK);
    int status = 0;
    if (!collect(pid, ours, output, &status, error))
        return false;
    if (WIFSIGNALED(status))
        return failure(error, "it died (%s)", strsignal(WTERMSIG(status)));
    return !WEXITSTATUS(status) ||
           failure(error, "it exited with status %d; run it by hand to see why", WEXITSTATUS(status));
}
