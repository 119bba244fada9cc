#include "analyzer/forensics/signal_names.h"

#include <seccomp.h>
#include <signal.h>

const char *signal_name(struct arena *arena, int number)
{
    const char *name = sigabbrev_np(number);
    return name ? arena_format(arena, "SIG%s", name) : arena_format(arena, "SIG%d", number);
}

enum { MOST_CODES = 10 };

/* Each from code 1. */
static const char *const FAULT_CODES[][MOST_CODES] = {
    [SIGILL] = {"ILL_ILLOPC", "ILL_ILLOPN", "ILL_ILLADR", "ILL_ILLTRP", "ILL_PRVOPC", "ILL_PRVREG",
                "ILL_COPROC", "ILL_BADSTK"},
    [SIGFPE] = {"FPE_INTDIV", "FPE_INTOVF", "FPE_FLTDIV", "FPE_FLTOVF", "FPE_FLTUND", "FPE_FLTRES",
                "FPE_FLTINV", "FPE_FLTSUB"},
    [SIGSEGV] = {"SEGV_MAPERR", "SEGV_ACCERR", "SEGV_BNDERR", "SEGV_PKUERR", "SEGV_ACCADI", "SEGV_ADIDERR",
                 "SEGV_ADIPERR", "SEGV_MTEAERR", "SEGV_MTESERR", "SEGV_CPERR"},
    [SIGBUS] = {"BUS_ADRALN", "BUS_ADRERR", "BUS_OBJERR", "BUS_MCEERR_AR", "BUS_MCEERR_AO"},
    [SIGTRAP] = {"TRAP_BRKPT", "TRAP_TRACE", "TRAP_BRANCH", "TRAP_HWBKPT", "TRAP_UNK", "TRAP_PERF"},
    [SIGSYS] = {"SYS_SECCOMP", "SYS_USER_DISPATCH"},
};

const char *signal_code_name(struct arena *arena, const struct signal_info *info)
{
    static const char *const SENT[] = {"SI_USER",    "SI_QUEUE", "SI_TIMER", "SI_MESGQ",
                                       "SI_ASYNCIO", "SI_SIGIO", "SI_TKILL"};
    int code = info->code;
    if (!info->has_code)
        return NULL;
    if (code == SI_KERNEL)
        return "SI_KERNEL";
    if (code <= 0 && -code < (int)COUNT_OF(SENT))
        return SENT[-code];
    bool listed = code > 0 && code <= MOST_CODES && info->number < (int)COUNT_OF(FAULT_CODES);
    const char *name = listed ? FAULT_CODES[info->number][code - 1] : NULL;
    return name ? name : arena_format(arena, "%d", code);
}

const char *refused_call_name(struct arena *arena, const struct signal_info *signal)
{
    enum { BY_SECCOMP = 1 };
    if (signal->number != SIGSYS || !signal->has_code || signal->code != BY_SECCOMP)
        return NULL;
    GUARD(free) char *name = seccomp_syscall_resolve_num_arch(signal->system_call_arch, signal->system_call);
    return name ? arena_copy(arena, name) : arena_format(arena, "%d", signal->system_call);
}
