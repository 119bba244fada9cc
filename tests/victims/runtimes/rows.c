/* A native library for the victims in other languages. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

volatile int rows_read;

__attribute__((noinline)) int read_row(volatile int *row)
{
    return *row + rows_read++;
}

void for_each_row(void (*visit)(void))
{
    visit();
    rows_read++;
}

__attribute__((noinline)) void reject_row(void)
{
    abort();
}

/* Stays until a watchdog, which is another process, ends this one. */
void stall(void)
{
    usleep(50000);
    if (!fork()) {
        usleep(50000);
        kill(getppid(), SIGABRT);
        _exit(0);
    }
    for (;;)
        pause();
}

/* As an extension of Python's gives up. The interpreter has the function, if this is loaded into one. */
__attribute__((weak, noreturn)) void _Py_FatalErrorFunc(const char *function, const char *message);

void lose_rows(void)
{
    if (_Py_FatalErrorFunc)
        _Py_FatalErrorFunc(__func__, "no rows are left");
}
