// Crashes inside libc and libstdc++, each after calls that have left return addresses all over the stack.
// usage: into_libraries NUMBER
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <stdexcept>
#include <string>

#define FUNCTION extern "C" __attribute__((noinline))

char *volatile nowhere, *volatile block;
volatile int one = 1;
volatile long sink;

FUNCTION void litter(int depth)
{
    char text[200];
    sink += snprintf(text, sizeof text, "%d %f", depth, 1.5 * depth);
    free(block = static_cast<char *>(malloc(5000)));
    if (depth)
        litter(depth - 1);
    sink++;
}

FUNCTION int aborts()
{
    litter(3);
    if (one)
        abort();
    return 1;
}

FUNCTION int measures_null()
{
    litter(3);
    return static_cast<int>(strlen(nowhere)) + 1;
}

FUNCTION int formats_null()
{
    char text[99];
    litter(4);
    return snprintf(text, sizeof text, "%d %s", 1, nowhere + 8) + text[one];
}

FUNCTION int throws()
{
    litter(1);
    if (one)
        throw std::runtime_error("no");
    return 1;
}

FUNCTION int makes_the_library_throw()
{
    litter(2);
    return static_cast<int>(std::string("x").substr(one + 5).size());
}

FUNCTION int compare(const void *, const void *)
{
    return static_cast<int>(strlen(nowhere)) + 1;
}

FUNCTION int sorts()
{
    int numbers[] = {3, 2, 1};
    litter(2);
    qsort(numbers, 3, sizeof *numbers, compare);
    return numbers[one];
}

FUNCTION void release()
{
    free(block + 16 * one);
}

FUNCTION int frees_by_a_tail_call()
{
    litter(2);
    block = static_cast<char *>(calloc(1, 64));
    release();
    return one;
}

FUNCTION void *asserts(void *)
{
    litter(1);
    assert(!one);
    return nullptr;
}

FUNCTION int starts_a_thread()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, asserts, nullptr);
    return pthread_join(thread, nullptr) + 1;
}

int (*volatile SCENARIOS[])() = {
    aborts, measures_null,        formats_null,   throws, makes_the_library_throw,
    sorts,  frees_by_a_tail_call, starts_a_thread};

FUNCTION int run(int number)
{
    litter(5);
    return SCENARIOS[number]() + 1;
}

int main(int, char **arguments)
{
    return run(atoi(arguments[1])) + 1;
}
