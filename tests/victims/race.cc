// Throws through frames with destructors while SIGUSR2 goes to a trivial handler.
// Linked with an unfixed GNU libunwind it dies in _Ux86_64_setcontext's window.
// It also holds the three look-alike bugs, so that all cores share one binary.
//
//   timer=NS   POSIX timer period (0: none, the signal comes from race_window.c)
//   pad=N      stack bytes in a frame WITHOUT cleanups that the unwinder skips (-1: no such frame)
//   depth=N    frames with destructors
//   usr2stack=N  the SIGUSR2 handler zeroes N bytes of its stack (default 0: trivial handler)
//   iters=N    throws before exit 0 (0: for ever)
//   fatal=none|folly|return|altstack
//   bug=race|retnull|callnull|jmpnull
//   when=clean|after|dtor   look-alikes only: nothing before | after throws and a
//                           SIGUSR2 at the same depth | in a destructor during unwinding
//   thread=1   run on a second thread (timer mode only)
#include <alloca.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <signal.h>
#include <stdexcept>
#include <time.h>
#include <unistd.h>
#define FN extern "C" __attribute__((noipa))

static long timer_ns, pad = -1, depth = 3, iters, threaded, usr2stack;
static const char *fatal = "none", *bug = "race", *when = "clean";
volatile long g_signals, g_throws, g_dtors;
void (*volatile g_null_fn)(long);
static bool is(const char *a, const char *b)
{
    return !strcmp(a, b);
}

FN void on_usr2(int)
{
    g_signals = g_signals + 1;
}
FN void on_usr2_deep(int s)
{
    char *p = (char *)memset(alloca(usr2stack), 0, usr2stack);
    asm volatile("" : : "r"(p) : "memory");
    on_usr2(s);
}

FN void fatal_report(int sig, siginfo_t *si)
{ // about 8 KiB of stack, all written
    char buf[8192];
    memset(buf, '.', sizeof buf);
    int n = snprintf(buf, sizeof buf, "*** signal %d code %d addr %p after %ld throws, %ld signals ***\n",
                     sig, si->si_code, si->si_addr, g_throws, g_signals);
    if (write(2, buf, n) < 0)
        return;
}
FN void on_fatal(int sig, siginfo_t *si, void *)
{
    fatal_report(sig, si);
    signal(sig, SIG_DFL);
    if (!is(fatal, "return")) { // "return": stays blocked, so it kills after sigreturn
        sigset_t s;
        sigemptyset(&s);
        sigaddset(&s, sig);
        pthread_sigmask(SIG_UNBLOCK, &s, nullptr);
    }
    raise(sig);
    asm volatile(""); // no tail call: the handler keeps its frame
}

// ---- look-alikes
FN void smash_return(long)
{
    ((void *volatile *)__builtin_frame_address(0))[1] = nullptr;
    g_dtors = g_dtors + getpid();
}
FN void call_null(long x)
{
    g_null_fn(x);
    g_dtors = g_dtors + 1;
}
FN void jump_null(long x)
{
    g_dtors = g_dtors + getpid();
    g_null_fn(x);
}
FN void lookalike()
{
    if (is(bug, "retnull"))
        smash_return(1);
    else if (is(bug, "callnull"))
        call_null(2);
    else
        jump_null(3);
    g_dtors = g_dtors + 1;
}

// ---- the innocent workload
static bool crash_in_dtor;
FN void release()
{
    if (crash_in_dtor)
        lookalike();
    g_dtors = g_dtors + 1;
}
struct Guard {
    ~Guard()
    {
        release();
    }
};
FN void thrower()
{
    g_throws = g_throws + 1;
    throw std::runtime_error("request failed");
}
FN void padded(long n)
{
    char *p = (char *)alloca(n);
    asm volatile("" : : "r"(p) : "memory");
    thrower();
    asm volatile("" : : "r"(p) : "memory");
}
FN void guarded(long n)
{
    Guard g;
    if (n > 1)
        guarded(n - 1);
    else if (pad >= 0)
        padded(pad);
    else
        thrower();
}
FN void serve()
{
    try {
        guarded(depth);
    } catch (const std::exception &) {
        g_dtors = g_dtors + 1;
    }
}

FN void *worker(void *)
{
    if (is(fatal, "altstack")) {
        stack_t ss = {malloc(1 << 16), 0, 1 << 16};
        sigaltstack(&ss, nullptr);
    }
    if (timer_ns) {
        sigevent ev = {};
        ev.sigev_notify = SIGEV_THREAD_ID;
        ev.sigev_signo = SIGUSR2;
        ev._sigev_un._tid = gettid();
        timer_t t;
        timespec p = {timer_ns / 1000000000, timer_ns % 1000000000};
        itimerspec its = {p, p};
        if (timer_create(CLOCK_MONOTONIC, &ev, &t) || timer_settime(t, 0, &its, nullptr)) {
            perror("timer");
            exit(2);
        }
    }
    if (is(bug, "race")) {
        for (long i = 0; !iters || i < iters; i++)
            serve();
        return nullptr;
    }
    if (!is(when, "clean")) {
        serve();
        raise(SIGUSR2);
        serve();
    }
    if (is(when, "dtor")) {
        crash_in_dtor = true;
        serve();
    }
    lookalike();
    return nullptr;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *k = strdup(argv[i]), *v = strchr(k, '=');
        if (v)
            *v++ = 0;
        if (!v) {
            fprintf(stderr, "bad argument %s\n", k);
            return 2;
        } else if (is(k, "timer"))
            timer_ns = atol(v);
        else if (is(k, "pad"))
            pad = atol(v);
        else if (is(k, "depth"))
            depth = atol(v);
        else if (is(k, "iters"))
            iters = atol(v);
        else if (is(k, "usr2stack"))
            usr2stack = atol(v);
        else if (is(k, "thread"))
            threaded = atol(v);
        else if (is(k, "fatal"))
            fatal = v;
        else if (is(k, "bug"))
            bug = v;
        else if (is(k, "when"))
            when = v;
        else {
            fprintf(stderr, "bad argument %s\n", k);
            return 2;
        }
    }
    struct sigaction sa = {};
    sa.sa_handler = usr2stack ? on_usr2_deep : on_usr2;
    sa.sa_flags = SA_RESTART;
    sigaction(SIGUSR2, &sa, nullptr);
    if (!is(fatal, "none")) {
        sa.sa_sigaction = on_fatal;
        sa.sa_flags = SA_SIGINFO | SA_ONSTACK;
        for (int s : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
            sigaction(s, &sa, nullptr);
    }
    if (!threaded)
        return worker(nullptr) != nullptr;
    pthread_t t;
    pthread_create(&t, nullptr, worker, nullptr);
    return pthread_join(t, nullptr);
}
