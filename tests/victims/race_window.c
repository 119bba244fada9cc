/* Sends a program SIGUSR2 inside the window of libunwind's _Ux86_64_setcontext: just after it has loaded
 * %rsp. It changes none of the program's registers or data. x86-64 only. Exits 0 if the program then dumps
 * core, 1 if it does not, and 2 on an error. usage: race_window CALL PROGRAM [ARG...]     CALL says which
 * call of that function, from 1 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

typedef unsigned long word;

static pid_t child;
static struct user_regs_struct registers; /* at its last stop */

_Noreturn static void die(const char *reason)
{
    fprintf(stderr, "race_window: %s\n", reason);
    if (child > 0)
        kill(child, SIGKILL);
    exit(2);
}

static void wait_for_trap(void)
{
    int status;
    if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status)) {
        child = 0;
        die("the program ended before it reached the window");
    }
    if (WSTOPSIG(status) != SIGTRAP)
        die("the program got an unexpected signal");
    ptrace(PTRACE_GETREGS, child, 0, &registers);
}

static void resume(int how)
{
    ptrace(how, child, 0, 0);
    wait_for_trap();
}

static bool set_debug_register(size_t number, word value)
{
    return !ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg) + sizeof value * number, value);
}

/* A debug register is better than int3, which makes the kernel dump libunwind's code into the core. */
static void run_to(word address)
{
    enum { CONTROL = 7, INT3 = 0xcc };
    if (set_debug_register(0, address) && set_debug_register(CONTROL, 1)) {
        resume(PTRACE_CONT);
        set_debug_register(CONTROL, 0);
    } else {
        long code = ptrace(PTRACE_PEEKTEXT, child, address, 0);
        ptrace(PTRACE_POKETEXT, child, address, (code & ~0xffL) | INT3);
        resume(PTRACE_CONT);
        ptrace(PTRACE_POKETEXT, child, address, code);
        registers.rip--;
        ptrace(PTRACE_SETREGS, child, 0, &registers);
    }
    if (registers.rip != address)
        die("the program stopped at the wrong address");
}

static FILE *open_in_proc(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", child, name);
    FILE *file = fopen(path, "r");
    if (!file)
        die("cannot read /proc");
    return file;
}

static word find_entry(void)
{
    word pair[2] = {0};
    FILE *auxv = open_in_proc("auxv");
    while (fread(pair, sizeof pair, 1, auxv) && pair[0] != AT_ENTRY)
        continue;
    fclose(auxv);
    return pair[1];
}

/* Where the program has libunwind, plus the function's offset in our own load of that file. */
static word find_setcontext(void)
{
    char line[PATH_MAX + 128], *path = NULL;
    FILE *maps = open_in_proc("maps");
    while (!path && fgets(line, sizeof line, maps))
        path = strstr(line, "/libunwind.so.8") ? strchr(line, '/') : NULL;
    fclose(maps);
    void *library = path ? dlopen(strsep(&path, "\n"), RTLD_LAZY) : NULL;
    char *function = library ? dlsym(library, "_Ux86_64_setcontext") : NULL;
    Dl_info info;
    if (!function || !dladdr(function, &info))
        die("the program has no GNU libunwind");
    return strtoul(line, NULL, 16) + (word)(function - (char *)info.dli_fbase);
}

static void step_until_the_stack_pointer_is_loaded(void)
{
    enum { MOST_STEPS = 200 };
    for (word start = registers.rsp, steps = 0; registers.rsp <= start; resume(PTRACE_SINGLESTEP))
        if (++steps > MOST_STEPS)
            die("the function never loaded %rsp");
}

/* With some layouts of the stack the program spins for ever. SIGTERM leaves no core. */
static void end_child(int number)
{
    (void)number;
    kill(child, SIGTERM);
}

static void start(char **command)
{
    if ((child = fork()) < 0)
        die("cannot fork");
    if (!child) {
        if (!ptrace(PTRACE_TRACEME, 0, 0, 0))
            execv(command[0], command);
        perror(command[0]);
        _exit(127);
    }
    wait_for_trap();
    ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL);
}

int main(int argc, char **argv)
{
    enum { PATIENCE_SECONDS = 20 };
    if (argc < 3)
        die("usage: race_window CALL PROGRAM [ARG...]");
    start(argv + 2);
    run_to(find_entry()); /* the libraries are loaded by then */
    word setcontext = find_setcontext();
    run_to(setcontext);
    for (int call = 1; call < atoi(argv[1]); call++) {
        resume(PTRACE_SINGLESTEP);
        run_to(setcontext);
    }
    step_until_the_stack_pointer_is_loaded();
    ptrace(PTRACE_DETACH, child, 0, SIGUSR2);

    int status = 0;
    signal(SIGALRM, end_child);
    alarm(PATIENCE_SECONDS);
    waitpid(child, &status, 0);
    return !(WIFSIGNALED(status) && WCOREDUMP(status));
}
