#include "ci/supervise/trace/ptrace_filter.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __aarch64__
#define NATIVE_CALLS AUDIT_ARCH_AARCH64
#else
#define NATIVE_CALLS AUDIT_ARCH_X86_64
#endif

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF_EQUAL(value, then_skip, else_skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, then_skip, else_skip)

static int install_filter(void)
{
    struct sock_filter code[] = {
        LOAD(arch),
        IF_EQUAL(NATIVE_CALLS, 0, 7),
        LOAD(nr),
        IF_EQUAL(SYS_ptrace, 0, 5),
        LOAD(args[0]),
        IF_EQUAL(PTRACE_TRACEME, 4, 0),
        IF_EQUAL(PTRACE_ATTACH, 3, 0),
        IF_EQUAL(PTRACE_SEIZE, 2, 0),
        IF_EQUAL(PTRACE_DETACH, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
    };
    /* TSYNC_ESRCH is there to fail on the kernels that can hold a call but not let it go on. SPEC_ALLOW keeps
     * the filter from switching on mitigations that would slow the tests. */
    unsigned flags =
        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                        &(struct sock_fprog){COUNT_OF(code), code});
}

int ptrace_filter_listen(void)
{
    int listener = install_filter();
    /* Under an unprivileged tracer, set-user-ID programs gain nothing as it is. */
    if (listener < 0 && errno == EACCES && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
        listener = install_filter();
    return listener;
}

bool ptrace_filter_hear(int listener, struct claim *claim)
{
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
        return false;
    uint32_t request = (uint32_t)call.data.args[0];
    *claim = (struct claim){call.id, request == PTRACE_DETACH ? CLAIM_DETACH : CLAIM_ATTACH, (pid_t)call.pid};
    claim->target = request == PTRACE_TRACEME ? 0 : (pid_t)call.data.args[1] ?: -1;
    return true;
}

void ptrace_filter_allow(int listener, uint64_t id)
{
    struct seccomp_notif_resp answer = {id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
