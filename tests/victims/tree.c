/* Process trees that are hard to supervise.
 * usage: tree SCENARIO [ARGUMENT] */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static

static int *volatile nowhere;
static const char *argument;
static sigjmp_buf recovery;

FRAME void fault(void)
{
    *nowhere = 1;
}

static void reap_all(void)
{
    while (wait(NULL) > 0)
        ;
}

/* The children crash at the same moment, when the pipe closes. */
FRAME void burst(void)
{
    int gate[2];
    char byte;
    if (pipe(gate))
        exit(2);
    for (int i = 0; i < atoi(argument); i++) {
        if (!fork()) {
            close(gate[1]);
            if (!read(gate[0], &byte, 1))
                fault();
        }
    }
    close(gate[1]);
    reap_all();
}

/* In a session of its own, it crashes once its parent has gone. */
FRAME void daemon_crashes(void)
{
    pid_t parent = getpid();
    if (fork())
        return;
    setsid();
    while (getppid() == parent)
        usleep(1000);
    fault();
}

/* It runs until the file ARGUMENT appears, and then removes it. */
FRAME void daemon_lives(void)
{
    pid_t child = fork();
    if (child) {
        printf("%d\n", (int)child);
        return;
    }
    setsid();
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    alarm(300);
    while (unlink(argument))
        usleep(1000);
}

static void recover(int signal)
{
    siglongjmp(recovery, signal);
}

static void *idle(void *barrier)
{
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
}

FRAME void *survivor(void *barrier)
{
    signal(SIGSEGV, recover);
    if (!sigsetjmp(recovery, 1))
        fault();
    signal(SIGSEGV, SIG_DFL);
    return idle(barrier);
}

FRAME void *culprit(void *barrier)
{
    pthread_barrier_wait(barrier);
    fault();
    return NULL;
}

/* One thread handles a fault, and then another dies of one. */
FRAME void threads(void)
{
    static pthread_barrier_t barrier;
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 8);
    pthread_create(&thread, NULL, survivor, &barrier);
    for (int i = 0; i < 5; i++)
        pthread_create(&thread, NULL, idle, &barrier);
    pthread_create(&thread, NULL, culprit, &barrier);
    idle(&barrier);
}

FRAME void *outliver(void *main_thread)
{
    pthread_join(*(pthread_t *)main_thread, NULL);
    fault();
    return NULL;
}

FRAME void main_thread_ends(void)
{
    static pthread_t self, thread;
    self = pthread_self();
    pthread_create(&thread, NULL, outliver, &self);
    pthread_exit(NULL);
}

static void *run_again(void *unused)
{
    execl("/proc/self/exe", "tree", "fault", NULL);
    return unused;
}

FRAME void thread_execs(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_again, NULL);
    pthread_join(thread, NULL);
}

FRAME void handled(void)
{
    signal(SIGSEGV, recover);
    if (!sigsetjmp(recovery, 1))
        fault();
}

FRAME void forbids_cores(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    fault();
}

FRAME void undumpable(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    fault();
}

/* Its child aborts, and so then does it: two crashes, and no echo. */
FRAME void both_abort(void)
{
    if (fork())
        reap_all();
    abort();
}

static void filter_call(unsigned number, unsigned action)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}))
        exit(2);
}

FRAME void sandboxed(void)
{
    filter_call(SYS_getppid, SECCOMP_RET_KILL_PROCESS);
    getppid();
}

static void expect(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(2);
    }
}

/* As a debugger starts a program. */
FRAME void debugs_child(void)
{
    int status;
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): gdb does
    if (!child)            // NOLINTNEXTLINE(clang-analyzer-unix.Vfork)
        _exit(ptrace(PTRACE_TRACEME, 0, 0, 0) ? 2 : execl("/proc/self/exe", "tree", "fault", NULL));
    expect(waitpid(child, &status, 0) == child && WIFSTOPPED(status), "stop at exec");
    expect(!ptrace(PTRACE_CONT, child, 0, 0), "continue");
    expect(waitpid(child, &status, 0) == child && WSTOPSIG(status) == SIGSEGV, "stop at the fault");
    kill(child, SIGKILL);
    reap_all();
}

static int tracer_of(pid_t pid)
{
    char line[256];
    int tracer = 0;
    snprintf(line, sizeof line, "/proc/%d/status", (int)pid);
    FILE *status = fopen(line, "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "TracerPid:", 10))
            tracer = atoi(line + 10);
    fclose(status);
    return tracer;
}

/* A debugger attaches and leaves, and the process crashes later. */
FRAME void visited(void)
{
    int gate[2], status;
    char byte;
    expect(!pipe(gate), "pipe");
    pid_t child = fork();
    if (!child) {
        close(gate[1]);
        if (!read(gate[0], &byte, 1))
            fault();
    }
    expect(!ptrace(PTRACE_ATTACH, child, 0, 0), "attach");
    expect(waitpid(child, &status, 0) == child && WIFSTOPPED(status), "stop");
    expect(!ptrace(PTRACE_DETACH, child, 0, 0), "detach");
    for (int tries = 0; !tracer_of(child) && tries < 60000; tries++)
        usleep(1000);
    close(gate[1]);
    reap_all();
}

FRAME void job_control(void)
{
    int status;
    pid_t child = fork();
    if (!child) {
        raise(SIGSTOP);
        _exit(5);
    }
    expect(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status), "stop");
    usleep(20000);
    expect(!waitpid(child, &status, WNOHANG), "stay stopped");
    kill(child, SIGCONT);
    expect(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 5, "go on");
}

/* As a JVM or a Go runtime does. */
FRAME void reserves_much(void)
{
    size_t size = (size_t)64 << 30;
    char *arena =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    expect(arena != MAP_FAILED, "mmap");
    argument = memcpy(arena + size / 2, "deep in the heap", sizeof "deep in the heap");
    fault();
}

int main(int argc, char **argv)
{
#define SCENARIO(name)           \
    if (!strcmp(argv[1], #name)) \
    return name(), 0
    argument = argv[2];
    SCENARIO(fault);
    SCENARIO(burst);
    SCENARIO(daemon_crashes);
    SCENARIO(daemon_lives);
    SCENARIO(threads);
    SCENARIO(main_thread_ends);
    SCENARIO(thread_execs);
    SCENARIO(handled);
    SCENARIO(forbids_cores);
    SCENARIO(undumpable);
    SCENARIO(both_abort);
    SCENARIO(sandboxed);
    SCENARIO(debugs_child);
    SCENARIO(visited);
    SCENARIO(job_control);
    SCENARIO(reserves_much);
    /* "without ptrace COMMAND..." is a container whose seccomp profile refuses that call. */
    if (argc > 3 && !strcmp(argv[1], "without")) {
        filter_call(strcmp(argument, "ptrace") ? SYS_seccomp : SYS_ptrace, SECCOMP_RET_ERRNO | 1);
        execvp(argv[3], argv + 3);
    }
    return 2;
}
