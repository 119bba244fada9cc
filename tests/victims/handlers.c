/* Faults under the less usual kinds of signal handler.
 * usage: handlers FAULT HANDLER */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static long *volatile nowhere;
static volatile long sink, zero;
static const char *fault, *style;
static sigjmp_buf recovery;

static int is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* Leaves numbers that look like SIGWINCH where the next signal frame will lie. */
FRAME void litter(void)
{
    volatile long words[4096];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = SIGWINCH;
}

FRAME void misbehave(void)
{
    if (is(fault, "null"))
        sink = nowhere[3];
    else if (is(fault, "divide"))
        sink = (sink + 7) / zero;
    else if (is(fault, "trap"))
        __builtin_trap();
    else if (is(fault, "abort"))
        abort();
    else if (is(fault, "killed-over-litter")) {
        if (fork() == 0) {
            usleep(30000);
            _exit(kill(getppid(), SIGSEGV));
        }
        litter();
    } else if (fork() == 0)
        _exit(kill(getppid(), SIGSEGV));
    while (!zero)
        pause();
}

FRAME void on_signal(int number)
{
    if (is(style, "recovers"))
        siglongjmp(recovery, 1);
    signal(number, SIG_DFL);
    if (is(style, "crashes"))
        sink = *(volatile long *)((char *)nowhere + 0x5000000);
    else if (is(style, "aborts")) {
        signal(SIGABRT, SIG_DFL);
        abort();
    } else if (!is(style, "returns"))
        raise(number);
    NO_TAIL_CALL();
}

FRAME void on_signal_with_info(int number, siginfo_t *info, void *context)
{
    (void)context;
    signal(number, SIG_DFL);
    if (is(style, "requeues"))
        syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info);
    else
        raise(number);
    NO_TAIL_CALL();
}

FRAME void on_timer(int number)
{
    (void)number;
    misbehave();
    NO_TAIL_CALL();
}

static void install(void)
{
    static const int FATAL[] = {SIGSEGV, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    static char alternate[1 << 16];
    struct sigaction action = {.sa_handler = on_signal,
                               .sa_flags = is(style, "plain-deferred") ? 0 : SA_NODEFER};
    if (is(style, "requeues") || is(style, "altstack-deferred")) {
        action.sa_sigaction = on_signal_with_info;
        action.sa_flags = SA_SIGINFO | (is(style, "requeues") ? SA_NODEFER : SA_ONSTACK);
        sigaltstack(&(stack_t){alternate, 0, sizeof alternate}, NULL);
    }
    for (size_t i = 0; i < sizeof FATAL / sizeof *FATAL; i++)
        sigaction(FATAL[i], &action, NULL);
}

/* Its large frame is never written, so whatever signal frame lay there stays. */
FRAME void give_up_later(void)
{
    char untouched[8192];
    __asm__ volatile("" : : "r"(untouched) : "memory");
    signal(SIGABRT, SIG_DFL);
    abort();
}

FRAME void serve(void)
{
    if (is(style, "unrelated")) {
        signal(SIGALRM, on_timer);
        raise(SIGALRM);
    }
    install();
    if (sigsetjmp(recovery, 1))
        give_up_later();
    misbehave();
    NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    fault = argv[1];
    style = argv[2];
    serve();
    return 2;
}
