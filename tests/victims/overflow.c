/* Reads past a heap block, for a sanitizer to find. */
#include <stdlib.h>

static volatile int past = 8;

__attribute__((noinline)) static int read_row(const int *rows)
{
    return rows[past];
}

int main(void)
{
    return read_row(calloc(8, sizeof(int))) + 2;
}
