/* Says that it runs, and crashes at the end of its standard input. */
#include <stdio.h>

static int *volatile nowhere;

__attribute__((noinline)) static void give_up(void)
{
    *nowhere = 1;
}

int main(void)
{
    puts("running");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    give_up();
    return 2;
}
