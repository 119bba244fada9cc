/* A library that calls back through two frames, over the leftovers of earlier calls. */
#include <stdio.h>

#define FRAME __attribute__((noinline))

static volatile long sink;

FRAME static void leave_leftovers(void)
{
    char text[64];
    sink = snprintf(text, sizeof text, "%ld", sink);
}

FRAME static void library_dispatch(void (*callback)(void))
{
    char untouched[512];
    __asm__ volatile("" : : "r"(untouched) : "memory");
    callback();
    sink++;
}

void library_enter(void (*callback)(void));

void library_enter(void (*callback)(void))
{
    leave_leftovers();
    library_dispatch(callback);
    sink++;
}

#ifdef FAULTY_CONSTRUCTOR
__attribute__((constructor)) static void initialize(void)
{
    library_enter(NULL);
}
#endif
