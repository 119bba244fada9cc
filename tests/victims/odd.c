/* Crashes in unusual surroundings, and ordinary bugs that look like a slipped stack.
 * usage: odd SCENARIO [ARGUMENT] */
#define _GNU_SOURCE
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static long *volatile nowhere;
static void (*volatile callback)(void);
static volatile long sink, zero;
static const char *argument;

FRAME void fault(void)
{
    sink = nowhere[1];
}

static inline __attribute__((always_inline)) void innermost(void)
{
    sink = nowhere[2]; /* the inlined fault */
}

static inline __attribute__((always_inline)) void inner(void)
{
    innermost(); /* the inner call */
}

FRAME void inlined(void)
{
    inner(); /* the outer call */
    NO_TAIL_CALL();
}

FRAME void passes_on(void)
{
    sink++;
    fault();
}

FRAME void tail_call(void)
{
    passes_on();
    NO_TAIL_CALL();
}

FRAME void jumps(void)
{
    sink += getpid();
    callback();
}

FRAME void tail_jump(void)
{
    jumps();
    NO_TAIL_CALL();
}

FRAME void poisoned_call(void)
{
    callback = (void (*)(void))0xdeadbeefdeadbeef;
    callback();
    NO_TAIL_CALL();
}

FRAME void in_libc(void)
{
    sink = (long)strlen((const char *)nowhere);
}

FRAME void in_vdso(void)
{
    clock_getres(CLOCK_MONOTONIC, (struct timespec *)(nowhere + 1));
    NO_TAIL_CALL();
}

FRAME void in_coroutine(void)
{
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){malloc(1 << 16), 0, 1 << 16};
    makecontext(&context, tail_call, 0);
    setcontext(&context);
}

FRAME void ping(long depth);

FRAME void pong(long depth)
{
    ping(depth + 1);
    NO_TAIL_CALL();
}

FRAME void ping(long depth)
{
    if (!zero)
        pong(depth + 1);
    sink = depth;
}

FRAME void mutual_recursion(void)
{
    ping(0);
    NO_TAIL_CALL();
}

FRAME void uneven(long depth)
{
    volatile char *room = alloca((size_t)(depth * depth % 97 + 1) * 16);
    room[0] = 1;
    if (!zero)
        uneven(depth + 1);
    sink = depth;
}

FRAME void uneven_recursion(void)
{
    uneven(0);
    NO_TAIL_CALL();
}

/* As a parser of nested input: which function comes next depends on the data. */
FRAME void parse_value(unsigned long state);

FRAME void parse_array(unsigned long state)
{
    volatile char room[200];
    room[zero] = 1;
    if (!zero)
        parse_value(state);
    sink = (unsigned char)room[zero];
}

FRAME void parse_value(unsigned long state)
{
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    if (state >> 63)
        parse_array(state);
    else if (!zero)
        parse_value(state);
    sink = (long)state;
}

FRAME void branching_recursion(void)
{
    parse_value(1);
    NO_TAIL_CALL();
}

FRAME void huge_frame(void)
{
    volatile char room[32 << 20];
    room[zero] = 1;
    sink = (unsigned char)room[zero];
}

FRAME void *worker(void *run)
{
    ((void (*)(void))run)();
    NO_TAIL_CALL();
    return NULL;
}

FRAME void thread_overflow(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, worker, mutual_recursion);
    pthread_join(thread, NULL);
}

static pthread_barrier_t started;

FRAME void sleeper(void)
{
    pthread_barrier_wait(&started);
    while (!zero)
        pause();
}

FRAME void many_threads(void)
{
    unsigned count = (unsigned)atoi(argument);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 20 << 10);
    pthread_barrier_init(&started, NULL, count);
    for (pthread_t thread; count > 1; count--)
        pthread_create(&thread, &small, worker, sleeper);
    pthread_barrier_wait(&started);
    usleep(100000);
    fault();
    NO_TAIL_CALL();
}

FRAME void call_library(void *library)
{
    void (*enter)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(library, "library_enter");
    enter(fault);
    NO_TAIL_CALL();
}

FRAME void through_library(void)
{
    call_library(dlopen(argument, RTLD_NOW));
    NO_TAIL_CALL();
}

/* The same file is loaded twice, and mapped as plain data too. */
FRAME void mapped_twice(void)
{
    struct stat status;
    int fd = open(argument, O_RDONLY);
    fstat(fd, &status);
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    sink = dlopen(argument, RTLD_NOW) != data;
    void *second = dlmopen(LM_ID_NEWLM, argument, RTLD_NOW);
    sink = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0) != data;
    call_library(second);
    NO_TAIL_CALL();
}

/* Moves the code to anonymous memory, as servers do to get huge pages. */
static int remap_text(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        if (segment->p_type != PT_LOAD || segment->p_flags & PF_W)
            continue;
        char *start = (char *)((module->dlpi_addr + segment->p_vaddr) & -4096UL);
        size_t length = (segment->p_memsz + segment->p_vaddr % 4096 + 4095) & -4096UL;
        char *copy = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(memcpy(copy, start, length), length, PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0));
        mremap(copy, length, length, MREMAP_FIXED | MREMAP_MAYMOVE, start);
    }
    return 1;
}

FRAME void remapped(void)
{
    dl_iterate_phdr(remap_text, NULL);
    fault();
    NO_TAIL_CALL();
}

#if defined(__x86_64__)
static void run_generated(const unsigned char *code, size_t size)
{
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    callback = (void (*)(void))memcpy(page, code, size);
}

FRAME void generated(void)
{
    /* push %rbp; mov %rsp,%rbp; call *%rdi */
    static const unsigned char FRAMED[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7};
    /* push $0 three times; xor %ebp,%ebp; call *%rdi */
    static const unsigned char FRAMELESS[] = {0x6a, 0, 0x6a, 0, 0x6a, 0, 0x31, 0xed, 0xff, 0xd7};
    if (strcmp(argument, "framed") == 0)
        run_generated(FRAMED, sizeof FRAMED);
    else
        run_generated(FRAMELESS, sizeof FRAMELESS);
    ((void (*)(void (*)(void)))callback)(fault);
    NO_TAIL_CALL();
}

/* Overwrites its caller's frame record, and faults while both are live. */
FRAME void smashes_caller(void)
{
    volatile uintptr_t *record = *(uintptr_t **)__builtin_frame_address(0);
    if (strcmp(argument, "pointer") != 0)
        record[1] = 0x4141414141414141;
    if (strcmp(argument, "address") != 0)
        record[0] = 0x4141414141414141;
    fault();
    NO_TAIL_CALL();
}

FRAME void victim(void)
{
    smashes_caller();
    NO_TAIL_CALL();
}

FRAME void smashed(void)
{
    victim();
    NO_TAIL_CALL();
}

/* GCC calls this leaf without aligning the stack, from a caller that has no frame. */
FRAME static void clears_own_slot(void)
{
    __asm__ volatile("movq $0x1234, (%%rsp)" ::: "memory");
}

FRAME static void has_no_frame(void)
{
    clears_own_slot();
    NO_TAIL_CALL();
}

FRAME void unaligned_leaf(void)
{
    has_no_frame();
    sink = getpid();
}

FRAME void grown_frame(void)
{
    volatile char *room = alloca(16 + (size_t)zero);
    ((void *volatile *)__builtin_frame_address(0))[1] = NULL;
    room[0] = (char)getpid();
}

FRAME void innocent(void)
{
    sink += getpid();
}

FRAME void guilty_leaf(void)
{
    ((void *volatile *)__builtin_frame_address(0))[1] = NULL;
}

FRAME void calls_both(void)
{
    innocent();
    guilty_leaf();
    NO_TAIL_CALL();
}

FRAME void stale_residue(void)
{
    calls_both();
    NO_TAIL_CALL();
}

FRAME void slips_up(void)
{
    sink += getpid();
    __asm__ volatile("add $8, %%rsp" ::: "memory");
}

FRAME void upward_slip(void)
{
    volatile long locals[4] = {0};
    slips_up();
    sink = locals[0];
}

FRAME void slip_then_abort(void)
{
    __asm__ volatile("sub $8, %%rsp" ::: "memory");
    if (!zero)
        abort();
}

FRAME void slip_then_call(void)
{
    __asm__ volatile("sub $8, %%rsp" ::: "memory");
    callback();
    NO_TAIL_CALL();
}

/* As in a language runtime: no call frame information, and a stack that is aligned only for calls to C. */
void interpret(void (*callback)(void));
__asm__(".pushsection .text\n"
        ".type interpret, @function\n"
        "interpret: push %rbp; mov %rsp, %rbp; push %rdi; call builtin; leave; ret\n"
        ".size interpret, . - interpret\n"
        ".type builtin, @function\n"
        "builtin: push %rbp; mov %rsp, %rbp; and $-16, %rsp; call *%rdi; leave; ret\n"
        ".size builtin, . - builtin\n"
        ".popsection");

/* A frame too large to search, whose rule (CFA = rsp + 0x20010) uses DW_OP_rot, as no compiler does. */
void has_rare_rule(void (*callback)(void));
__asm__(".pushsection .text\n"
        ".type has_rare_rule, @function\n"
        "has_rare_rule: .cfi_startproc; xor %ebp, %ebp; mov $0x20008, %eax\n"
        "sub %rax, %rsp; .cfi_escape 0x0f, 8, 0x77, 0x90, 0x80, 0x08, 0x30, 0x30, 0x17, 0x22\n"
        "call *%rdi; ud2; .cfi_endproc\n"
        ".size has_rare_rule, . - has_rare_rule\n"
        ".popsection");

FRAME void rare_rule(void)
{
    has_rare_rule(fault);
    NO_TAIL_CALL();
}

FRAME void own_convention(void)
{
    interpret(fault);
    NO_TAIL_CALL();
}

/* Two epilogues that reach address 0 with a zero under the stack pointer, called through a pointer. */
void slips_to_null(void), jumps_to_null(void);
#define SAVES_FOUR "push %r15; push %r14; push %r13; push %r12\n"
#define RESTORES_FOUR "pop %r12; pop %r13; pop %r14; pop %r15\n"
__asm__(".pushsection .text\n"
        "slips_to_null:" SAVES_FOUR "push $7\n" RESTORES_FOUR "ret\n"
        "jumps_to_null:" SAVES_FOUR RESTORES_FOUR "xor %eax, %eax; jmp *%rax\n"
        ".popsection");

FRAME void virtual_call(void)
{
    void (*method)(void) = strcmp(argument, "slips") == 0 ? slips_to_null : jumps_to_null;
    __asm__ volatile("xor %%r15d, %%r15d; mov $14, %%r14d; mov $13, %%r13d; mov $12, %%r12d; call *%0"
                     : "+c"(method)
                     :
                     : "r12", "r13", "r14", "r15", "rax", "memory");
    sink = getpid();
}

FRAME void misaligned_heap(void)
{
    __asm__ volatile("movaps %%xmm0, 8(%0)" : : "r"(malloc(64)) : "memory");
}
#endif

#define SCENARIO(name) \
    {                  \
#name, name    \
    }
static const struct {
    const char *name;
    void (*run)(void);
} SCENARIOS[] = {
    SCENARIO(inlined),          SCENARIO(tail_call),
    SCENARIO(tail_jump),        SCENARIO(poisoned_call),
    SCENARIO(in_libc),          SCENARIO(in_vdso),
    SCENARIO(in_coroutine),     SCENARIO(mutual_recursion),
    SCENARIO(uneven_recursion), SCENARIO(branching_recursion),
    SCENARIO(huge_frame),       SCENARIO(thread_overflow),
    SCENARIO(many_threads),     SCENARIO(through_library),
    SCENARIO(mapped_twice),     SCENARIO(remapped),
#if defined(__x86_64__)
    SCENARIO(generated),        SCENARIO(smashed),
    SCENARIO(unaligned_leaf),   SCENARIO(upward_slip),
    SCENARIO(slip_then_abort),  SCENARIO(slip_then_call),
    SCENARIO(misaligned_heap),  SCENARIO(grown_frame),
    SCENARIO(stale_residue),    SCENARIO(own_convention),
    SCENARIO(rare_rule),        SCENARIO(virtual_call),
#endif
};

int main(int argc, char **argv)
{
    argument = argc > 2 ? argv[2] : "";
    for (size_t i = 0; argc > 1 && i < sizeof SCENARIOS / sizeof *SCENARIOS; i++)
        if (strcmp(argv[1], SCENARIOS[i].name) == 0)
            SCENARIOS[i].run();
    return 2;
}
