// clang-format off
// Aborts with known values in its frames.
#include <cstdlib>
#include <string>

#define FRAME __attribute__((noinline))
#define KEEP(variable) __asm__ volatile("" : : "r"(&variable) : "memory")

enum Colour { RED, GREEN = 5 };
struct Point { int x, y; };
struct Span { long from, to; };
struct Order { long id; Colour colour; const char *note; Point place; unsigned urgent : 1; int rank : 4; };

volatile int sink = 1;
volatile long seven = 7;

extern "C" {
FRAME void stop() { if (sink) std::abort(); }
// Its argument is dead by the time of the call, so only the caller still knows it.
FRAME void forget(long amount) { sink = amount; stop(); sink = 2; }
// Nobody knows this one.
FRAME void lose(long gone) { sink = gone; forget(41); sink = 3; }
// The struct is in two registers.
FRAME void measure(Span span) { lose(seven); sink = span.from; sink = span.to; }

static inline __attribute__((always_inline)) void weigh(long grams) { measure({seven, seven + 2}); sink = grams; }

FRAME void charge(Order *order, const char *password)
{
    std::string brief = "hi", essay = "longer than any string keeps in place";
    Colour colour = order->colour;
    double rate = 0.25;
    char code[8] = "a\"b\n";
    short sizes[3] = {-1, 2, 3};
    Order *none = nullptr;
    int shadowed = 1;
    KEEP(brief); KEEP(essay); KEEP(colour); KEEP(rate); KEEP(code); KEEP(sizes); KEEP(none); KEEP(shadowed);
    {
        int shadowed = 2;
        KEEP(shadowed);
        weigh(seven * 100);
        KEEP(shadowed);
    }
    sink = order->id + *password;
}
}

int main()
{
    char password[] = "hunter2-swordfish";
    Order order = {42, GREEN, "fragile", {3, 4}, 1, -3};
    charge(&order, password);
    return sink;
}
