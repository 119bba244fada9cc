// clang-format off
// Each function faults on one bad pointer, which the source can name. usage: culprits FUNCTION
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#define FRAME __attribute__((noinline))

volatile int sink, one = 1;

struct Customer { long id; int age; std::vector<int> visits; std::string name; };
struct Shape { virtual int area() const = 0; };
struct Counted { long uses; };
struct Owned { long since; Customer *owner; };

struct Basket : Counted, Owned {
    int total;
    Customer *payer;
    std::unique_ptr<Customer> guest;
    std::shared_ptr<Customer> friend_;
    std::vector<Customer *> queue{nullptr, nullptr};
    std::vector<int> prices;
    Shape *shape;

    FRAME int by_this() { return total + 1; }
    FRAME int by_member() { return payer->age + 2; }
    FRAME int by_base() { return owner->age + 3; }
    FRAME int by_unique() { return guest->age + 4; }
    FRAME int by_shared() { return friend_->age + 5; }
    FRAME int by_vector(int n) { return queue[n]->age + 6; }
    FRAME int by_virtual() { return shape->area() + 7; }
    FRAME int by_container() { return (int)payer->visits.size() + 8; }
};

namespace shop { Basket *current; }
Basket *volatile hidden;

FRAME int by_reference(Basket &basket) { return basket.payer->age + 9; }
FRAME int by_null_reference(const Basket &basket) { return basket.total + 10; }
FRAME int by_smart_argument(std::shared_ptr<Customer> customer) { return customer->age + 11; }
FRAME int by_smart_reference(const std::unique_ptr<Customer> &customer) { return customer->age + 12; }
FRAME int by_namespace() { return shop::current->total + 13; }
FRAME int by_string(Basket *basket) { return (int)basket->payer->name.size() + 14; }
inline int age_of(const Customer *customer) { return customer->age; }
FRAME int by_inlined(Basket *basket) { return age_of(basket->payer) + 15; }

int main(int, char **argv)
{
    Basket *basket = new Basket();
    shop::current = hidden;
    __asm__ volatile("" : "+r"(basket) : : "memory");
    const std::map<std::string, std::function<int()>> cases = {
        {"by_this", [] { return hidden->by_this(); }},
        {"by_member", [=] { return basket->by_member(); }},
        {"by_base", [=] { return basket->by_base(); }},
        {"by_unique", [=] { return basket->by_unique(); }},
        {"by_shared", [=] { return basket->by_shared(); }},
        {"by_vector", [=] { return basket->by_vector(one); }},
        {"by_virtual", [=] { return basket->by_virtual(); }},
        {"by_container", [=] { return basket->by_container(); }},
        {"by_reference", [=] { return by_reference(*basket); }},
        {"by_null_reference", [] { return by_null_reference(*hidden); }},
        {"by_smart_argument", [=] { return by_smart_argument(basket->friend_); }},
        {"by_smart_reference", [=] { return by_smart_reference(basket->guest); }},
        {"by_namespace", [] { return by_namespace(); }},
        {"by_string", [=] { return by_string(basket); }},
        {"by_inlined", [=] { return by_inlined(basket); }},
        {"by_capture", [=] { return basket->payer->age + 16; }},
    };
    sink = cases.at(argv[1])();
}
