/* Leaves its password in the red zone and in registers. Then it follows NULL, or the password itself, or
 * returns to it. */
#include <string.h>

__attribute__((noinline)) static long check(const char *given)
{
    volatile char copy[64];
    long first;
    for (int i = 0; i < 64 && (copy[i] = given[i]); i++)
        ;
    memcpy(&first, given, sizeof first);
    return first;
}

__attribute__((noinline)) static void overflow(const char *given)
{
    void *volatile *slot = (void **)__builtin_frame_address(0) + 1;
    for (int i = 0; i < 4; i++)
        slot[i] = ((void *const *)given)[i];
}

int main(__attribute__((unused)) int count, char **arguments)
{
    long first = check(arguments[2]);
    if (*arguments[1] == 'r')
        overflow(arguments[2]);
    /* Six bytes make an address that the CPU reports. */
    *(volatile long *)(*arguments[1] == 'n' ? 8 : (first & 0xffffffffffff) + 8) = first;
}
