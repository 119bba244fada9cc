/* Reads through a pointer that is one bit away from a buffer at a fixed address, whose bits from 20 to 44 are
 * 0. usage: flips indexed SIZE | passed SIZE    element [length - 1] of an empty array, with an unsigned
 * length flips twin BIT | alone BIT          a flipped pointer, with and without the right one at hand */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))
#define PLACE ((uintptr_t)1 << 45)

enum { SIZE = 65536, MIDDLE = SIZE / 2 };

APART int read_beside(const volatile char *pointer, const char *other)
{
    return *pointer + (other != NULL);
}

APART int last_of(const char *array, unsigned length, size_t size)
{
    if (size == 4)
        return ((const volatile int32_t *)array)[length - 1];
    if (size == 8)
        return (int)((const volatile int64_t *)array)[length - 1];
    return ((const volatile char *)array)[(length - 1) * size];
}

int main(int argc, char **argv)
{
    if (argc != 3 ||
        mmap((void *)PLACE, SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        return 2;
    uintptr_t number = strtoul(argv[2], NULL, 10), good = PLACE + MIDDLE;
    unsigned length = (unsigned)argc - 3;
    if (!strcmp(argv[1], "indexed"))
        return last_of((char *)good, length, number) + 1;
    if (!strcmp(argv[1], "passed"))
        return read_beside((char *)(good + (length - 1) * number), NULL) + 1;
    const char *twin = strcmp(argv[1], "twin") ? NULL : (char *)good;
    return read_beside((char *)(good ^ (uintptr_t)1 << number), twin) + 1;
}
