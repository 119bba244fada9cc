/* Dies in one chosen way, so that the kernel writes a core whose cause is known.
 * usage: crash SCENARIO [HANDLER [THREADS [HEAP_MIB]]] */
#define _GNU_SOURCE
#include "fatal_handler.h"

#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static volatile long sink;
static long *volatile pointer;
static void (*volatile callback)(void);
static volatile int zero;

FRAME void touch(long value)
{
    sink += value;
}

FRAME void null_deref(void)
{
    sink = pointer[3];
}

FRAME void wild_pointer(void)
{
    pointer = (long *)0x3a5c96e1d7b0;
    sink = *pointer;
}

FRAME void poisoned_pointer(void)
{
    pointer = (long *)0xdeadbeefdeadbeef;
    sink = *pointer;
}

FRAME void flipped_pointer(void)
{
    pointer = (long *)((uintptr_t)malloc(64) ^ (1ul << 55));
    sink = *pointer;
}

/* Runs off the end of a mapping: one bit away from mapped memory, yet an ordinary bug. */
FRAME void overrun(void)
{
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages + 4096, 4096);
    for (volatile char *p = pages;; p++)
        *p = 1;
}

FRAME void null_return_slot(void)
{
    touch(1);
    ((void *volatile *)__builtin_frame_address(0))[1] = NULL;
    touch(2);
    NO_TAIL_CALL();
}

FRAME void text_in_return_slot(void)
{
    touch(1);
    ((volatile uintptr_t *)__builtin_frame_address(0))[1] = 0x6f6c6c6568206f6e;
    touch(2);
    NO_TAIL_CALL();
}

FRAME void heap_in_return_slot(void)
{
    ((void *volatile *)__builtin_frame_address(0))[1] = malloc(64);
    touch(2);
    NO_TAIL_CALL();
}

#if defined(__x86_64__)
/* %rsp slips by 8, further calls succeed, and the return takes the saved %rbp for its address. */
FRAME void slipped_rsp(void)
{
    __asm__ volatile("sub $8, %%rsp" ::: "memory");
    touch(1);
    touch(2);
    NO_TAIL_CALL();
}

FRAME void aligned_spill(void)
{
    typedef long vector __attribute__((vector_size(16)));
    volatile vector spill = {sink, sink};
    touch(spill[0]);
    NO_TAIL_CALL();
}

/* %rsp slips by 8 and a callee's aligned vector store faults first. */
FRAME void slipped_rsp_then_spill(void)
{
    __asm__ volatile("sub $8, %%rsp" ::: "memory");
    aligned_spill();
    NO_TAIL_CALL();
}
#endif

FRAME void null_call(void)
{
    callback();
    NO_TAIL_CALL();
}

FRAME void heap_call(void)
{
    callback = (void (*)(void))malloc(64);
    callback();
    NO_TAIL_CALL();
}

FRAME void recurse(void)
{
    volatile char pad[200];
    pad[0] = 1;
    if (!zero)
        recurse();
    sink = (unsigned char)pad[0];
}

FRAME void failed_assert(void)
{
    assert(zero == 42);
}

FRAME void plain_abort(void)
{
    if (!zero)
        abort();
}

FRAME void double_free(void)
{
    pointer = malloc(32);
    free(pointer);
    free(pointer);
    NO_TAIL_CALL();
}

FRAME void smashed_canary(void)
{
    char name[16];
    char *volatile target = name;
    memset(target, 'x', 32 + (size_t)zero);
    touch((unsigned char)target[0]);
}

FRAME void divide_by_zero(void)
{
    sink = sink / zero;
}

FRAME void trap(void)
{
    if (!zero)
        __builtin_trap();
}

FRAME void shrunk_file(void)
{
    pointer = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    sink = *pointer;
}

FRAME void killed(void)
{
    pid_t victim = getpid();
    if (fork() == 0) {
        usleep(20000);
        kill(victim, SIGSEGV);
        _exit(0);
    }
    while (!zero)
        pause();
}

#define SCENARIO(name) \
    {                  \
#name, name    \
    }
static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    SCENARIO(null_deref),
    SCENARIO(wild_pointer),
    SCENARIO(poisoned_pointer),
    SCENARIO(flipped_pointer),
    SCENARIO(overrun),
    SCENARIO(null_return_slot),
    SCENARIO(text_in_return_slot),
    SCENARIO(heap_in_return_slot),
#if defined(__x86_64__)
    SCENARIO(slipped_rsp),
    SCENARIO(slipped_rsp_then_spill),
#endif
    SCENARIO(null_call),
    SCENARIO(heap_call),
    SCENARIO(recurse),
    SCENARIO(failed_assert),
    SCENARIO(plain_abort),
    SCENARIO(double_free),
    SCENARIO(smashed_canary),
    SCENARIO(divide_by_zero),
    SCENARIO(trap),
    SCENARIO(shrunk_file),
    SCENARIO(killed),
};

FRAME void update_document(void (*run)(void))
{
    run();
    NO_TAIL_CALL();
}

FRAME void run_query(void (*run)(void))
{
    update_document(run);
    NO_TAIL_CALL();
}

static void *idle(void *unused)
{
    while (!zero)
        pause();
    return unused;
}

static void grow(int threads, size_t heap_mib)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    for (pthread_t thread; threads > 1; threads--)
        pthread_create(&thread, &small, idle, NULL);

    size_t words = (heap_mib << 20) / sizeof(uint64_t);
    volatile uint64_t *heap = malloc(words * sizeof *heap);
    uint64_t state = 1;
    for (size_t i = 0; i < words; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        heap[i] = state >> 48;
    }
}

int main(int argc, char **argv)
{
    install_fatal_handler(argc > 2 ? argv[2] : "none");
    grow(argc > 3 ? atoi(argv[3]) : 1, argc > 4 ? (size_t)atoi(argv[4]) : 0);
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            run_query(scenarios[i].run);
    fprintf(stderr, "crash: no crash happened\n");
    return 2;
}
