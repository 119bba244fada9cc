// race_window [-n HIT] [-k STEPS] [-s] PROGRAM ARGS...
// Runs PROGRAM as a traced child, stops it at the HIT-th entry to _Ux86_64_setcontext,
// single-steps until %rsp has moved up, steps STEPS more (negative: stops that many before),
// then detaches with SIGUSR2. No register or data of the child is changed.
// A child still alive 2 s later gets SIGTERM, which leaves no core.
// Uses a debug register; -s (or no debug registers) uses int3, which makes the
// kernel dump libunwind's text into the core. Exit: 0 core dumped, 1 none, 2 error.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>
typedef unsigned long u64;
static pid_t pid;
static int soft;
static struct user_regs_struct r;
static void die(const char *m)
{
    fprintf(stderr, "race_window: %s\n", m);
    if (pid > 0)
        kill(pid, SIGKILL);
    exit(2);
}
static void wait_trap(void)
{
    int st;
    if (waitpid(pid, &st, 0) != pid || !WIFSTOPPED(st)) {
        pid = 0;
        die("child ended before reaching the window");
    }
    if (WSTOPSIG(st) != SIGTRAP)
        die("unexpected signal in child");
    ptrace(PTRACE_GETREGS, pid, 0, &r);
}
static void step(void)
{
    ptrace(PTRACE_SINGLESTEP, pid, 0, 0);
    wait_trap();
}
static long dr(int n, u64 v)
{
    return ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, u_debugreg) + 8 * n, v);
}
static void run_to(u64 a)
{
    if (!soft && (dr(0, a) || dr(7, 1))) {
        soft = 1;
        fprintf(stderr, "race_window: no debug registers, using int3\n");
    }
    long old = ptrace(PTRACE_PEEKTEXT, pid, a, 0);
    if (soft)
        ptrace(PTRACE_POKETEXT, pid, a, (old & ~0xffL) | 0xcc);
    ptrace(PTRACE_CONT, pid, 0, 0);
    wait_trap();
    if (soft) {
        ptrace(PTRACE_POKETEXT, pid, a, old);
        r.rip--;
        ptrace(PTRACE_SETREGS, pid, 0, &r);
    } else
        dr(7, 0);
    if (r.rip != a)
        die("stopped at the wrong address");
}
static FILE *proc(const char *name)
{
    char p[64];
    snprintf(p, sizeof p, "/proc/%d/%s", pid, name);
    FILE *f = fopen(p, "r");
    if (!f)
        die("cannot read /proc");
    return f;
}
static u64 find_setcontext(void)
{ // child's load base + the symbol's offset in the same file
    char line[PATH_MAX + 128];
    FILE *f = proc("maps");
    while (fgets(line, sizeof line, f)) {
        line[strcspn(line, "\n")] = 0;
        char *path = strchr(line, '/');
        if (!path || !strstr(path, "/libunwind.so.8"))
            continue;
        void *h = dlopen(path, RTLD_LAZY), *s = h ? dlsym(h, "_Ux86_64_setcontext") : 0;
        Dl_info di;
        if (!s || !dladdr(s, &di))
            break;
        fclose(f);
        return strtoul(line, 0, 16) + ((char *)s - (char *)di.dli_fbase);
    }
    die("child has no GNU libunwind");
    return 0;
}
static int step_to_rsp_load(void)
{
    int n = 0;
    for (u64 sp = r.rsp; r.rsp <= sp; step())
        if (++n > 200)
            die("%rsp never loaded");
    return n;
}
static void on_alarm(int s)
{
    (void)s;
    kill(pid, SIGTERM);
} // some layouts spin for ever in setcontext
int main(int argc, char **argv)
{
    int hit = 1, extra = 0, c, st;
    while ((c = getopt(argc, argv, "+n:k:s")) != -1)
        if (c == 'n')
            hit = atoi(optarg);
        else if (c == 'k')
            extra = atoi(optarg);
        else if (c == 's')
            soft = 1;
        else
            return 2;
    if (optind == argc)
        die("usage: race_window [-n HIT] [-k STEPS] [-s] PROGRAM ARGS...");
    if ((pid = fork()) < 0)
        die("fork");
    if (!pid) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0))
            perror("ptrace");
        else {
            execv(argv[optind], argv + optind);
            perror("exec");
        }
        _exit(127);
    }
    wait_trap();
    ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_EXITKILL);
    u64 av[2] = {0, 0};
    FILE *f = proc("auxv");
    while (fread(av, sizeof av, 1, f) && av[0] != AT_ENTRY) {
    }
    fclose(f);
    run_to(av[1]); // libraries are mapped by now
    u64 fn = find_setcontext();
    for (int i = 1; run_to(fn), i < hit; i++)
        step();
    u64 uc = r.rdi;
    int n = step_to_rsp_load();
    if (extra < 0) {
        run_to(fn);
        uc = r.rdi;
        for (int i = 0; i < n + extra; i++)
            step();
    } // measured on this hit, used on the next
    for (int i = 0; i < extra; i++)
        step();
    long pad = ptrace(PTRACE_PEEKDATA, pid, uc + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]), 0);
    printf("truth: at=setcontext%+lld sp=%#llx uc=sp-%lld landing_pad=%#lx\n", r.rip - fn, r.rsp, r.rsp - uc,
           pad);
    fflush(stdout);
    ptrace(PTRACE_DETACH, pid, 0, SIGUSR2);
    signal(SIGALRM, on_alarm);
    alarm(2);
    waitpid(pid, &st, 0);
    if (WIFSIGNALED(st))
        printf("result: signal %d%s\n", WTERMSIG(st), WCOREDUMP(st) ? " (core dumped)" : "");
    else
        printf("result: exit %d\n", WEXITSTATUS(st));
    return !(WIFSIGNALED(st) && WCOREDUMP(st));
}
