#include "ingest/child/sandbox.h"

#include <errno.h>
#include <grp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static const char BASIC_CALLS[] =
    "read pread64 readv recvfrom write pwrite64 writev sendto lseek close poll ppoll fstat "
    "brk mmap munmap mremap mprotect madvise futex set_robust_list rseq sched_yield sched_getaffinity "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall clock_gettime gettimeofday time "
    "nanosleep clock_nanosleep getpid gettid getuid geteuid getgid getegid getrandom getrusage sysinfo uname "
    "exit exit_group";
static const char FILE_CALLS[] =
    "open openat openat2 stat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink "
    "readlinkat "
    "getdents64 getcwd getxattr lgetxattr fgetxattr listxattr flistxattr fcntl flock dup fadvise64 readahead "
    "mincore memfd_create ftruncate fallocate fsync fdatasync sendfile copy_file_range umask fchmod fchown "
    "utimensat mkdir mkdirat rmdir rename renameat renameat2 link linkat unlink unlinkat";
#ifdef EPICORE_SANITIZED
/* The leak check traces its own process, and a report runs a symbolizer. */
static const char SANITIZER_CALLS[] =
    "clone fork vfork execve wait4 ptrace prctl arch_prctl set_tid_address getppid "
    "getdents pipe pipe2 dup2 dup3";
#else
static const char SANITIZER_CALLS[] = "";
#endif

DEFINE_GUARD(scmp_filter_ctx, seccomp_release)

/* These give 0, or a negative errno as libseccomp does. A call that the library does not know stays refused.
 */
static int allow(scmp_filter_ctx filter, const char *calls)
{
    GUARD(free) char *copy = must_copy(calls);
    int result = 0;
    for (char *rest = copy; rest && !result;) {
        int number = seccomp_syscall_resolve_name(strsep(&rest, " "));
        if (number >= 0)
            result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
    }
    return result;
}

/* It may start threads, abort itself, and read its limits. */
static int allow_on_itself(scmp_filter_ctx filter)
{
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } rules[] = {
        {SCMP_SYS(clone), {0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD}},
        {SCMP_SYS(tgkill), {0, SCMP_CMP_EQ, (scmp_datum_t)getpid()}},
        {SCMP_SYS(prlimit64), {2, SCMP_CMP_EQ, 0}},
    };
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(rules) && !result; i++)
        result = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, rules[i].call, 1, &rules[i].condition);
    return result;
}

/* ENOSYS makes libc fall back from a call that is newer than the list. */
static int load_filter(enum sandbox_reach reach)
{
    GUARD(seccomp_release) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    if (!filter)
        return -ENOMEM;
    int result = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL);
    result = result ?: allow(filter, BASIC_CALLS);
    result = result ?: allow(filter, reach == SANDBOX_FILES ? FILE_CALLS : "");
    result = result ?: allow(filter, SANITIZER_CALLS);
    result = result ?: allow_on_itself(filter);
    return result ?: seccomp_load(filter);
}

/* A limit that is lower already stays. */
static void limit(int resource, uint64_t most)
{
    struct rlimit now = {0};
    getrlimit(resource, &now);
    most = MIN(most, now.rlim_max);
    setrlimit(resource, &(struct rlimit){most, most});
}

bool sandbox_enter(enum sandbox_reach reach, uint64_t most_memory UNUSED, struct error *error)
{
    /* In a user namespace there may be no such user, and root there is nobody outside. */
    bool drops_root = reach == SANDBOX_DESCRIPTORS && !geteuid() && !setgroups(0, NULL) && !setgid(NOBODY);
    if (drops_root && setuid(NOBODY))
        return failure_errno(error, "cannot give up root");
    /* A limit of 1 is the only one that keeps the kernel from piping this process's own core to another. */
    limit(RLIMIT_CORE, 1);
#ifndef EPICORE_SANITIZED
    limit(RLIMIT_DATA, most_memory ?: RLIM_INFINITY);
#endif
    errno = -load_filter(reach);
    return !errno || failure_errno(error, "cannot confine the process with seccomp");
}
