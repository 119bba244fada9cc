/* Ordinary bugs that look like stranger ones.
 * usage: mechanisms SCENARIO [LIBRARY] */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))

int (*volatile callback)(int);
volatile int sink;

FUNCTION int fire(int number)
{
    return callback(number) + 1;
}

FUNCTION int pass_on(int number)
{
    return callback(number);
}

FUNCTION int has_large_frame(void)
{
    volatile char buffer[3 << 20];
    buffer[sink] = 1;
    return buffer[sink];
}

static void *run_large_frame(void *result)
{
    sink = has_large_frame();
    return result;
}

/* Other memory lies between the stack and the end of the frame. */
static void overflow_past_guard(void)
{
    enum { MIB = 1 << 20 };
    char *area = mmap(NULL, (size_t)5 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area + (size_t)3 * MIB, 4096, PROT_READ | PROT_WRITE);
    mprotect(area + (size_t)4 * MIB, MIB / 4, PROT_READ | PROT_WRITE);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, area + (size_t)4 * MIB, MIB / 4);
    pthread_create(&thread, &attributes, run_large_frame, NULL);
    pthread_join(thread, NULL);
}

#ifdef __x86_64__
FUNCTION void ends_in_trap(void)
{
    sink = getpid();
    __asm__ volatile("int3");
    __builtin_unreachable();
}

FUNCTION void checks_alignment(void)
{
    static long words[2];
    __asm__ volatile("pushf; orl $0x40000, (%%rsp); popf; movl 1(%0), %%eax" : : "r"(words) : "eax", "cc");
}
#endif

FUNCTION int is_refused(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps});
    return getppid() + 1;
}

static void *library;

static int unload(int number)
{
    return dlclose(library) + number;
}

/* As a library, this file gives a function that calls back. */
int call_back(int (*function)(int))
{
    return function(1) + 1;
}

FUNCTION static int read_null(void)
{
    return *(int *)library;
}

/* And one that crashes in a function which it does not export. */
int fault(int number)
{
    return read_null() + number;
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

int main(int count, char **arguments)
{
    const char *scenario = arguments[1];
    library = count > 2 ? dlopen(arguments[2], RTLD_NOW) : NULL;
    if (!strcmp(scenario, "garbage_callback"))
        callback = (int (*)(int))0x4141414141414141;
    if (!strcmp(scenario, "unloaded_callback")) {
        callback = (int (*)(int))dlsym(library, "pass_on");
        dlclose(library);
    }
    if (!strcmp(scenario, "unloaded_caller"))
        sink = ((__typeof__(&call_back))dlsym(library, "call_back"))(unload);
    if (!strcmp(scenario, "fault_in_library"))
        sink = ((int (*)(int))dlsym(library, "fault"))(count);
    if (!strcmp(scenario, "null_tail_callback"))
        sink = pass_on(count);
    if (!strcmp(scenario, "large_frame"))
        overflow_past_guard();
    if (!strcmp(scenario, "refused"))
        sink = is_refused();
    if (!strcmp(scenario, "handled_trap"))
        signal(SIGTRAP, raise_again);
#ifdef __x86_64__
    if (strstr(scenario, "trap"))
        ends_in_trap();
    if (!strcmp(scenario, "alignment_check"))
        checks_alignment();
#endif
    return fire(count) + 1;
}
