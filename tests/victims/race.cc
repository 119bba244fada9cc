// Throws through frames with destructors. Linked with an unfixed GNU libunwind, it dies if SIGUSR2 arrives in
// _Ux86_64_setcontext's window, which race_window.c arranges. It also has three bugs that look like that.
// usage: race HANDLER [BUG WHEN]
//   HANDLER  of fatal signals: none, folly (on the thread's stack) or altstack
//   BUG      null_return, null_call or null_jump
//   WHEN     after: once there have been throws and a SIGUSR2; destructor: in one, during an unwind
#include <alloca.h>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <signal.h>
#include <stdexcept>
#include <unistd.h>

#define FRAME extern "C" __attribute__((noipa))
#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")

static const char *bug;
static bool fails_in_destructor;
static volatile long sink;
static void (*volatile nothing)(long);

static bool is(const char *a, const char *b)
{
    return !strcmp(a, b);
}

// Its zeros overwrite libunwind's context.
FRAME void on_usr2(int)
{
    char frame[4096];
    KEEP(memset(frame, 0, sizeof frame));
}

FRAME void write_report()
{
    char report[8192];
    KEEP(memset(report, '.', sizeof report));
}

FRAME void on_fatal(int number, siginfo_t *, void *)
{
    sigset_t only;
    write_report();
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    raise(number);
    KEEP(&only);
}

FRAME void null_return()
{
    ((void *volatile *)__builtin_frame_address(0))[1] = nullptr;
    sink = sink + getpid();
}

FRAME void null_call()
{
    nothing(2);
    sink = sink + 1;
}

FRAME void null_jump()
{
    sink = sink + getpid();
    nothing(3);
}

FRAME void look_alike()
{
    if (is(bug, "null_return"))
        null_return();
    else if (is(bug, "null_call"))
        null_call();
    else
        null_jump();
    sink = sink + 1;
}

FRAME void release()
{
    if (fails_in_destructor)
        look_alike();
    sink = sink + 1;
}

struct Guard {
    ~Guard()
    {
        release();
    }
};

FRAME void thrower()
{
    throw std::runtime_error("request failed");
}

// A frame without cleanups, which the unwinder skips. It puts the context further under the landing pad.
FRAME void padded(size_t size)
{
    void *room = alloca(size);
    KEEP(room);
    thrower();
    KEEP(room);
}

FRAME void guarded(int depth)
{
    Guard guard;
    if (depth > 1)
        guarded(depth - 1);
    else if (bug)
        thrower();
    else
        padded(2048);
}

FRAME void serve()
{
    try {
        guarded(3);
    } catch (const std::exception &) {
        sink = sink + 1;
    }
}

static void install(const char *handler)
{
    static char alternate[1 << 16];
    stack_t stack = {alternate, 0, sizeof alternate};
    struct sigaction action = {};
    action.sa_sigaction = on_fatal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    if (is(handler, "altstack"))
        sigaltstack(&stack, nullptr);
    if (!is(handler, "none"))
        for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
            sigaction(number, &action, nullptr);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 4)
        return 2;
    bug = argv[2];
    install(argv[1]);
    // The look-alikes get a handler that leaves the stack alone, and so leaves its stale frame on it.
    signal(SIGUSR2, bug ? [](int) {} : on_usr2);
    serve();
    if (bug)
        raise(SIGUSR2);
    serve();
    fails_in_destructor = bug && is(argv[3], "destructor");
    serve();
    if (bug)
        look_alike();
    return 0;
}
