// The ways in which C++ programs die. usage: objects SCENARIO
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#define FRAME __attribute__((noinline))

static long *volatile nowhere;
static volatile long sink, zero;

namespace store
{
struct Conflict : std::runtime_error {
    Conflict() : std::runtime_error("two writers")
    {
    }
};

template <typename Key> struct Index {
    __attribute__((always_inline)) long peek(const Key &) const
    {
        return nowhere[1];
    }
    FRAME std::string find(const Key &key) const
    {
        sink = peek(key);
        return "";
    }
};

FRAME void commit()
{
    if (!zero)
        throw Conflict();
}

FRAME void throw_number()
{
    if (!zero)
        throw 42;
}

FRAME void promise_not_to() noexcept
{
    commit();
    sink = 1;
}

FRAME void rethrow()
{
    std::exception_ptr kept;
    try {
        commit();
    } catch (...) {
        kept = std::current_exception();
    }
    std::rethrow_exception(kept);
}

FRAME void abort_in_catch()
{
    try {
        commit();
    } catch (const Conflict &) {
        abort();
    }
}

struct Base {
    virtual void flush() = 0;
    FRAME void close()
    {
        flush();
        sink = 1;
    }
    virtual ~Base()
    {
        close();
    }
};

struct Table : Base {
    void flush() override
    {
    }
};
} // namespace store

namespace
{
struct Hidden {
    __attribute__((always_inline)) static void touch()
    {
        sink = nowhere[2];
    }
    FRAME static void run()
    {
        touch();
    }
};
} // namespace

int main(int argc, char **argv)
{
    std::string scenario = argc > 1 ? argv[1] : "";
    if (scenario == "template")
        store::Index<std::vector<int>>().find({});
    if (scenario == "anonymous")
        Hidden::run();
    if (scenario == "uncaught")
        store::commit();
    if (scenario == "number")
        store::throw_number();
    if (scenario == "noexcept")
        store::promise_not_to();
    if (scenario == "rethrow")
        store::rethrow();
    if (scenario == "thread")
        std::thread(store::commit).join();
    if (scenario == "abort_in_catch")
        store::abort_in_catch();
    if (scenario == "pure_virtual")
        delete new store::Table;
    return 2;
}
