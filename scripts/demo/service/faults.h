// Where the demo's faults enter the service. `leaf FAULT SITE` arms one fault at one site.
#pragma once

#include <cstring>

#define FUNCTION __attribute__((noipa))

namespace fault
{
enum Kind {
    none,
    slip,
    null_return,
    null_pointer,
    stale_pointer,
    bad_invariant,
    double_free,
    new_instruction,
    disk_full,
    hang,
    lock_order,
    out_of_memory,
    late_replica,
    race
};

extern Kind kind;
extern const char *site;
extern volatile long countdown; // the fault waits for this many passes, so that stacks differ

// Returns with %rsp one word too low. The caller's code shows nothing, as with a real fault.
void slipStackPointer();

// Returns when two threads have called it, which is the unlucky timing that a deadlock needs.
void meetOtherThread();

inline bool due(Kind wanted, const char *function)
{
    return kind == wanted && !strcmp(site, function) && (countdown = countdown - 1) < 0;
}
} // namespace fault

// What the bad machine does: %rsp moves by 8, and the function goes on as if nothing had happened. Saving
// registers makes the function leave by %rsp, not by %rbp, as any large one does.
#define HARDWARE_MAY_FAIL()                                     \
    do {                                                        \
        asm volatile("" ::: "rbx", "r12", "r13", "r14", "r15"); \
        if (fault::due(fault::slip, __func__))                  \
            fault::slipStackPointer();                          \
    } while (0)

// What the unwinder's race leaves behind, for machines whose libunwind does not have it.
#define RETURN_MAY_BE_LOST()                                                        \
    do {                                                                            \
        if (fault::due(fault::null_return, __func__))                               \
            static_cast<void *volatile *>(__builtin_frame_address(0))[1] = nullptr; \
    } while (0)

#define BUG(kind) fault::due(fault::kind, __func__)
