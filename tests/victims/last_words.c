/* Ways to give up, to be killed under a handler, and to use freed memory. usage: last_words SCENARIO */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_attribute(noclone)
#define FRAME __attribute__((noinline, noclone))
#else
#define FRAME __attribute__((noinline))
#endif

volatile int sink, fatal = 1;
void *volatile pointer;

/* As far as its code shows, it may return. */
FRAME void report_failed_check(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, condition);
    if (fatal)
        abort();
}
#define CHECK(condition) ((condition) ? (void)0 : report_failed_check(#condition, "words.c", 12))
FRAME void own_check(void)
{
    CHECK(sink < 1);
    CHECK(sink > 2);
    sink++;
}

struct check {
    const char *condition, *file;
    long line;
    const char *function;
};
FRAME void assertion_failed(const struct check *check)
{
    fputs(check->condition, stderr);
    abort();
}
FRAME void described_check(void)
{
    static const struct check CHECK = {"rows != 0", "words.c", 34, "described_check"};
    if (fatal)
        assertion_failed(&CHECK);
    sink++;
}

FRAME void die(const char *format, ...)
{
    char text[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    fputs(text, stderr);
    abort();
}
FRAME void own_die(void)
{
    if (fatal)
        die("cannot open shard %d", sink + 7);
    sink++;
}

/* Abseil's LogMessage points at an object that points at the line. */
FRAME void logged_check(void)
{
    char **volatile object = calloc(16, sizeof *object);
    asprintf(&object[8], "F0000 00:00:1798887631.651890 %d a.cc:9] Check failed: n == 7 (%d vs. 7) shard\n",
             41, sink);
    if (fatal)
        abort();
    sink++;
}

/* Folly's holds a level, a thread, other things, and then strings. */
FRAME void logged_fatal(void)
{
    volatile uintptr_t message[16] = {1, 0x7fffffff, syscall(SYS_gettid)};
    message[12] = (uintptr_t)strdup("no such shard");
    message[13] = strlen("no such shard");
    if (fatal)
        abort();
    sink++;
}

FRAME void invalid_free(void)
{
    pointer = (void *)0x3a5c96e1d7b0;
    free(pointer);
    sink++;
}

struct node {
    struct node *volatile first, *volatile second;
};
FRAME void follow(struct node *node)
{
    sink = node->first->second != NULL;
    pointer = node;
}
FRAME void freed(void)
{
    pointer = calloc(1, 200);
    free(pointer);
    follow(pointer);
    sink++;
}
FRAME void freed_second(void)
{
    void *volatile other = malloc(200);
    pointer = malloc(200);
    free(other);
    free(pointer);
    follow(pointer);
    sink++;
}
FRAME void poisoned(void)
{
    pointer = memset(malloc(64), 0x5a, 64);
    follow(pointer);
    sink++;
}
FRAME void overwritten(void)
{
    pointer = memset(malloc(64), 'A', 64);
    follow(pointer);
    sink++;
}

static void pass_on(int number)
{
    signal(number, SIG_DFL);
    pthread_kill(pthread_self(), number);
    sink++;
}
static void abort_now(__attribute__((unused)) int number)
{
    signal(SIGABRT, SIG_DFL);
    abort();
}

/* A child sends the signal, and prints its own pid. */
FRAME void wait_for(int number, void (*handler)(int), int flags, int blocks_all)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    if (blocks_all)
        sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
    pid_t parent = getpid();
    if (!fork()) {
        dprintf(1, "%d", getpid());
        usleep(30000);
        _exit(kill(parent, number));
    }
    for (;;)
        pause();
}
FRAME void killed(void)
{
    wait_for(SIGABRT, SIG_DFL, 0, 0);
}
FRAME void killed_passing_on(void)
{
    wait_for(SIGABRT, pass_on, SA_RESETHAND | SA_NODEFER, 0);
}
FRAME void killed_aborting(void)
{
    wait_for(SIGABRT, abort_now, 0, 0);
}
FRAME void killed_blocking_all(void)
{
    wait_for(SIGABRT, abort_now, 0, 1);
}
FRAME void alarmed(void)
{
    wait_for(SIGALRM, abort_now, 0, 0);
}
FRAME void aborted_passing_on(void)
{
    signal(SIGABRT, pass_on);
    if (fatal)
        abort();
    sink++;
}

int main(__attribute__((unused)) int count, char **words)
{
#define SCENARIO(name)            \
    if (!strcmp(words[1], #name)) \
    name()
    SCENARIO(own_check);
    SCENARIO(described_check);
    SCENARIO(own_die);
    SCENARIO(logged_check);
    SCENARIO(logged_fatal);
    SCENARIO(invalid_free);
    SCENARIO(freed);
    SCENARIO(freed_second);
    SCENARIO(poisoned);
    SCENARIO(overwritten);
    SCENARIO(killed);
    SCENARIO(killed_passing_on);
    SCENARIO(killed_aborting);
    SCENARIO(killed_blocking_all);
    SCENARIO(alarmed);
    SCENARIO(aborted_passing_on);
    return 0;
}
