// The demo's service. It serves made-up requests until the armed fault kills it.
// usage: leaf FAULT SITE PASSES      FAULT is a name in faults.h; the fault strikes after PASSES through SITE
#include "faults.h"
#include "store.h"
#include "watchdog.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <unistd.h>

fault::Kind fault::kind;
const char *fault::site;
volatile long fault::countdown;

__attribute__((naked, noipa)) void fault::slipStackPointer()
{
    asm("push (%rsp); ret");
}

void fault::meetOtherThread()
{
    static std::atomic<int> arrived;
    for (arrived++; arrived < 2;)
        std::this_thread::yield();
}

namespace leaf
{
// As the usual libraries do: log, on the stack that has just failed, and die of the same signal.
FUNCTION void onFatalSignal(int number, siginfo_t *info, void *)
{
    char report[4096];
    memset(report, ' ', sizeof report);
    int length = snprintf(report, sizeof report, "*** signal %d at %p ***\n", number, info->si_addr);
    if (write(STDERR_FILENO, report, length) < 0)
        _exit(1);
    signal(number, SIG_DFL);
    raise(number);
}

void installFatalHandler(bool ownStack)
{
    static char room[1 << 16];
    stack_t stack = {room, 0, sizeof room};
    struct sigaction action = {};
    action.sa_sigaction = onFatalSignal;
    action.sa_flags = SA_SIGINFO | (ownStack && !sigaltstack(&stack, nullptr) ? SA_ONSTACK : 0);
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
        sigaction(number, &action, nullptr);
}

// Charges CPU time to the running query. It is harmless, unless it lands inside libunwind's setcontext.
FUNCTION void onCpuTick(int)
{
    char sample[4096];
    memset(sample, 0, sizeof sample);
    asm volatile("" : : "r"(sample) : "memory");
}

FUNCTION void waitForLock()
{
    startWatchdog();
    for (;;)
        pause();
}

class Server
{
  public:
    FUNCTION void handleRequest(unsigned number)
    {
        try {
            if (fault::kind == fault::race)
                tree.updateDocument(number, "malformed");
            else if (number % 16 == 15)
                tree.compact();
            else if (number % 4 == 3)
                matches += tree.runQuery("status:open");
            else
                tree.updateDocument(number * 37 % 64, "status:open");
        } catch (const std::invalid_argument &) {
            rejected++;
        }
        served++;
    }

    FUNCTION void run()
    {
        for (unsigned number = 0; number < 1000; number++)
            handleRequest(number);
        if (fault::kind == fault::lock_order)
            backUp();
    }

    FUNCTION void backUp()
    {
        startWatchdog();
        std::thread rotation(&DocumentTree::rotateLog, &tree);
        tree.takeSnapshot();
        rotation.join();
    }

  private:
    DocumentTree tree;
    unsigned long matches = 0, rejected = 0, served = 0;
};
} // namespace leaf

int main(int argc, char **argv)
{
    static const char *const NAMES[] = {"none",          "slip",          "null_return", "null_pointer",
                                        "stale_pointer", "bad_invariant", "double_free", "new_instruction",
                                        "disk_full",     "hang",          "lock_order",  "out_of_memory",
                                        "late_replica",  "race"};
    if (argc != 4)
        return 2;
    for (int kind = 0; kind <= fault::race; kind++)
        if (!strcmp(argv[1], NAMES[kind]))
            fault::kind = static_cast<fault::Kind>(kind);
    fault::site = argv[2];
    fault::countdown = atol(argv[3]);
    // On a stack of its own, the handler leaves the proof of the race intact.
    leaf::installFatalHandler(fault::kind == fault::race);
    signal(SIGUSR2, leaf::onCpuTick);
    static leaf::Server server;
    server.run();
    return 0;
}
