#include "ci/supervise/launch.h"

#include "ci/supervise/trace/ptrace_filter.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const SANITIZERS[] = {"ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS",
                                         "TSAN_OPTIONS", "MSAN_OPTIONS",  "HWASAN_OPTIONS"};

/* One runtime reads several of these variables, so the user's choice in any of them stands for all. */
static void set_sanitizer_option(const char *name, int value)
{
    for (size_t i = 0; i < COUNT_OF(SANITIZERS); i++)
        if (strstr(getenv(SANITIZERS[i]) ?: "", name))
            return;
    for (size_t i = 0; i < COUNT_OF(SANITIZERS); i++) {
        const char *before = getenv(SANITIZERS[i]) ?: "";
        GUARD(free) char *options = must_format("%s=%d%s%s", name, value, *before ? ":" : "", before);
        setenv(SANITIZERS[i], options, true);
    }
}

union descriptor_message {
    char bytes[CMSG_SPACE(sizeof(int))];
    struct cmsghdr header;
};

/* A negative descriptor sends the byte alone. */
static bool send_descriptor(int channel, int fd)
{
    union descriptor_message control = {0};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = fd < 0 ? 0 : sizeof control};
    return sendmsg(channel, &message, MSG_NOSIGNAL) == 1;
}

static int receive_descriptor(int channel)
{
    union descriptor_message control = {0};
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    int fd = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC)) == 1 && CMSG_FIRSTHDR(&message))
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

/* Under the tracer a core from the kernel would only be litter. */
static void arrange_capture(int channel, enum core_capture capture)
{
    struct rlimit limit;
    if (capture == CAPTURE_NONE || getrlimit(RLIMIT_CORE, &limit))
        return;
    limit.rlim_cur = capture == CAPTURE_KERNEL ? limit.rlim_max : 0;
    if (capture != CAPTURE_KERNEL || setrlimit(RLIMIT_CORE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}))
        setrlimit(RLIMIT_CORE, &limit);
    set_sanitizer_option("abort_on_error", 1);
    if (capture == CAPTURE_KERNEL) {
        set_sanitizer_option("disable_coredump", 0);
        return;
    }
    GUARD(close) int listener = ptrace_filter_listen();
    if (listener < 0)
        set_sanitizer_option("detect_leaks", 0);
    if (!send_descriptor(channel, listener))
        _exit(126);
}

__attribute__((noreturn)) static void become_command(int channel, char *const *words, const char *mark,
                                                     const struct inheritance *inheritance)
{
    /* A stop for a signal would leave the tracer waiting for the descriptor for ever. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* Whoever kills the wrapper outright means the command. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    enum core_capture capture;
    if (TEMP_FAILURE_RETRY(read(channel, &capture, sizeof capture)) != sizeof capture)
        _exit(126);
    arrange_capture(channel, capture);
    putenv((char *)mark);
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    execvp(words[0], words);
    int cause = errno;
    send(channel, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? 127 : 126);
}

bool launch_prepare(struct launch *launch, char *const *words, const char *mark,
                    const struct inheritance *inheritance, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return failure_errno(error, "cannot start the command");
    *launch = (struct launch){fork(), ends[0], -1};
    if (!launch->pid) {
        close(ends[0]);
        become_command(ends[1], words, mark, inheritance);
    }
    if (launch->pid < 0) {
        error_set_errno(error, "cannot start the command");
        close(ends[0]);
    }
    close(ends[1]);
    return launch->pid > 0;
}

void launch_release(struct launch *launch, enum core_capture capture)
{
    send(launch->channel, &capture, sizeof capture, MSG_NOSIGNAL);
    if (capture == CAPTURE_TRACE)
        launch->listener = receive_descriptor(launch->channel);
}

void launch_cancel(struct launch *launch)
{
    close(launch->channel);
    TEMP_FAILURE_RETRY(waitpid(launch->pid, NULL, 0));
}

int launch_finish(struct launch *launch)
{
    int cause = 0;
    recv(launch->channel, &cause, sizeof cause, MSG_DONTWAIT);
    close(launch->channel);
    close_guard(&launch->listener);
    return cause;
}
