/* Crashes with copies of its argument and of $PASSWORD lying about.
 * usage: copies fault|assert|smash ARGUMENT */
#include "fatal_handler.h"

#include <assert.h>
#include <stdlib.h>

#define FRAME __attribute__((noinline, used))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static long *volatile nowhere;
static _Thread_local char per_thread[128];

static void copy(char *to, const char *text)
{
    memcpy(to, text, strlen(text) + 1);
    USE(to);
}

FRAME void leave_residue(const char *text)
{
    char dead[8192];
    copy(dead, text);
}

FRAME void smash(const char *text)
{
    char tiny[8];
    copy(tiny, text);
}

FRAME long fault(const char *in_a_register)
{
    USE(in_a_register);
    return nowhere[1];
}

int main(int argc, char **argv)
{
    char live[128];
    const char *password = getenv("PASSWORD");
    if (argc < 3 || !password)
        return 2;
    install_fatal_handler("nested");
    copy(live, argv[2]);
    copy(per_thread, password);
    leave_residue(password);
    if (strcmp(argv[1], "assert") == 0)
        __assert_fail(argv[2], __FILE__, __LINE__, __func__);
    if (strcmp(argv[1], "smash") == 0)
        smash(argv[2]);
    return (int)fault(strdup(argv[2])) + 2;
}
