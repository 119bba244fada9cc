// Separate bugs that die inside library code, or in the program's own way of giving up. usage: shop CLASS
// METHOD Both classes have every method, so two bugs share all their frames but the program's own.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <optional>
#include <vector>

#define FRAME __attribute__((noinline))

volatile int sink;
volatile bool yes = true;
int *volatile nowhere;

// None of these is declared [[noreturn]], and an optimiser inlines the last.
FRAME static void stop()
{
    std::abort();
}
FRAME static void flush_and_stop()
{
    for (int n = 0; n < sink; n++)
        std::fflush(nullptr);
    stop();
}
static inline void give_up()
{
    flush_and_stop();
}

FRAME void run_task(const std::function<void()> &task)
{
    task(), sink = 0;
}

#define METHODS(SALT)                                                      \
    FRAME static void append()                                             \
    {                                                                      \
        ((std::vector<long> *)nowhere)->push_back(SALT), sink = SALT;      \
    }                                                                      \
    FRAME static void timeout()                                            \
    {                                                                      \
        sink = (yes ? std::optional<int>() : +sink).value() + SALT;        \
    }                                                                      \
    FRAME static void charge()                                             \
    {                                                                      \
        if (yes)                                                           \
            give_up();                                                     \
        sink = SALT;                                                       \
    }                                                                      \
    FRAME static void evict()                                              \
    {                                                                      \
        EARLIER_LAMBDA;                                                    \
        run_task([] { *nowhere = SALT; });                                 \
        sink = SALT;                                                       \
    }                                                                      \
    FRAME static void check(int used, int size)                            \
    {                                                                      \
        assert(used <= size);                                              \
        assert(size % 8 == 0);                                             \
        sink = SALT;                                                       \
    }                                                                      \
    FRAME static void print()                                              \
    {                                                                      \
        std::function<void()> f = [&] {                                    \
            if (yes)                                                       \
                f();                                                       \
            sink = SALT;                                                   \
        };                                                                 \
        f();                                                               \
    }                                                                      \
    [[noreturn]] FRAME static void serve()                                 \
    {                                                                      \
        for (;;) {                                                         \
            std::fflush(nullptr);                                          \
            if (yes)                                                       \
                flush_and_stop();                                          \
            sink = SALT;                                                   \
        }                                                                  \
    }                                                                      \
    FRAME static void run(const char *method)                              \
    {                                                                      \
        if (!std::strcmp(method, "append"))                                \
            append();                                                      \
        if (!std::strcmp(method, "timeout"))                               \
            timeout();                                                     \
        if (!std::strcmp(method, "charge"))                                \
            charge();                                                      \
        if (!std::strcmp(method, "evict"))                                 \
            evict();                                                       \
        if (!std::strcmp(method, "print"))                                 \
            print();                                                       \
        if (!std::strcmp(method, "serve"))                                 \
            serve();                                                       \
        check(sink + (std::strcmp(method, "overfull") ? 1 : 9), sink + 7); \
        sink = SALT;                                                       \
    }

#ifdef NEXT_RELEASE
#define EARLIER_LAMBDA run_task([] { sink = -1; })
#else
#define EARLIER_LAMBDA
#endif

struct Catalog {
    METHODS(3)
};
namespace
{ // GCC gives the lambdas of a local function no linkage name.
struct Basket {
    METHODS(5)
};
} // namespace

int main(int, char **argv)
{
    if (std::strcmp(argv[1], "Catalog"))
        Basket::run(argv[2]);
    else
        Catalog::run(argv[2]);
    return sink;
}
