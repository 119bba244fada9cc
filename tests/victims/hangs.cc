// clang-format off
// A service that stops answering. usage: hangs SCENARIO ENDING [IDLE_THREADS]
// Once its threads are stuck it is ended: by a `supervisor`'s signal, which may be `handled`, by its own `watchdog`,
// by an `assertion` or a `fault`, or `never`.
#include <atomic>
#include <cassert>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <pthread.h>
#include <shared_mutex>
#include <string>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

#define FRAME __attribute__((noinline))
using Guard = std::lock_guard<std::mutex>;

volatile int sink;
int *volatile nowhere;
std::mutex *first = new std::mutex, *second = new std::mutex, third;
std::shared_mutex table;
std::atomic<int> arrived;

FRAME void meet(int threads) { for (arrived++; arrived < threads;) usleep(1000); }
void start(void (*work)()) { std::thread(work).detach(); }

FRAME void transfer_out() { Guard a(*first); meet(2); Guard b(*second); sink = 1; }
FRAME void transfer_in() { Guard a(*second); meet(2); Guard b(*first); sink = 2; }
FRAME void resize_up() { Guard a(*first); meet(2); Guard b(third); sink = 3; }
FRAME void resize_down() { Guard a(third); meet(2); Guard b(*first); sink = 4; }
FRAME void ring_one() { Guard a(*first); meet(3); Guard b(*second); sink = 5; }
FRAME void ring_two() { Guard a(*second); meet(3); Guard b(third); sink = 6; }
FRAME void ring_three() { Guard a(third); meet(3); Guard b(*first); sink = 7; }
FRAME void reenter_inner() { Guard a(*first); sink = 8; }
FRAME void reenter_outer() { Guard a(*first); meet(1); reenter_inner(); sink = 9; }
FRAME void table_write() { std::unique_lock a(table); meet(2); Guard b(*first); sink = 10; }
FRAME void table_read() { Guard a(*first); meet(2); std::shared_lock b(table); sink = 11; }
FRAME void shutdown_helper() { Guard a(*first); sink = 12; }
FRAME void shutdown_all() { Guard a(*first); meet(1); std::thread(shutdown_helper).join(); sink = 13; }
FRAME void spin_forever() { Guard a(*first); meet(1); for (;;) sink = 14; }
FRAME void fetch_reply() { Guard a(*first); meet(1); int ends[2]; char byte; sink = pipe(ends); sink = read(ends[0], &byte, 1); }
FRAME void bystander() { while (!arrived) usleep(1000); Guard a(*first); sink = 15; }
FRAME void forget_unlock() { first->lock(); meet(1); }
FRAME void spin_alone() { for (;;) sink = 16; }
FRAME void table_upgrade() { std::shared_lock a(table); meet(1); std::unique_lock b(table); sink = 17; }
FRAME void write_ahead() { std::unique_lock a(table); meet(2); Guard b(*first); sink = 18; }
FRAME void write_behind() { Guard a(*first); meet(2); std::unique_lock b(table); sink = 19; }
FRAME void print_first() { flockfile(stderr); meet(2); Guard a(*first); sink = 20; }
FRAME void print_second() { Guard a(*first); meet(2); std::fputs("never\n", stderr); sink = 21; }

std::timed_mutex patient;
FRAME void patient_one() { std::lock_guard a(patient); meet(2); Guard b(*first); sink = 22; }
FRAME void patient_two() { Guard a(*first); meet(2); sink = patient.try_lock_for(std::chrono::hours(1)); }

#ifndef _LIBCPP_VERSION
// A lock with the name of libc++'s, which like that one waits on a condition and records no owner.
namespace std::__1 {
struct __shared_mutex_base {
    std::mutex __guard;
    std::condition_variable __gate;
    bool __taken;
    FRAME void lock();
    FRAME void unlock();
};
void __shared_mutex_base::lock() { std::unique_lock a(__guard); __gate.wait(a, [&] { return !__taken; }); __taken = true; }
void __shared_mutex_base::unlock() { Guard a(__guard); __taken = false; __gate.notify_all(); }
}
#endif
std::__1::__shared_mutex_base gate;
FRAME void gate_ahead() { gate.lock(); meet(2); Guard a(*first); sink = 25; }
FRAME void gate_passed() { gate.lock(); gate.unlock(); arrived++; meet(3); Guard a(*first); sink = 26; }
FRAME void gate_behind() { Guard a(*first); meet(2); gate.lock(); sink = 27; }
FRAME void gate_left_shut() { while (!arrived) usleep(1000); gate.lock(); meet(1); }

// The program's own class of lock, which is robust.
class Mutex {
public:
    Mutex()
    {
        pthread_mutexattr_t kind;
        pthread_mutexattr_init(&kind);
        pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&handle, &kind);
    }
    FRAME void Lock() { sink = pthread_mutex_lock(&handle); }

private:
    pthread_mutex_t handle;
};
struct Account { long balance; Mutex lock; } accounts[2];
FRAME void pay(Account *from, Account *to) { from->lock.Lock(); meet(2); to->lock.Lock(); sink = to->balance; }
FRAME void pay_out() { pay(&accounts[0], &accounts[1]); sink = 23; }
FRAME void pay_back() { pay(&accounts[1], &accounts[0]); sink = 24; }

FRAME void idle_worker()
{
    static std::mutex queue;
    static std::condition_variable work;
    pthread_setname_np(pthread_self(), "idler");
    std::unique_lock lock(queue);
    for (;;) work.wait(lock);
}

FRAME void bark() { std::abort(); }
FRAME void give_up() { std::abort(); }
FRAME void check_books() { assert(sink < 0); }
FRAME void unrelated_bug() { *nowhere = 1; }

// All but the spinning threads are in a system call, and none of them in the sleep of meet().
bool is_settled(int spinning)
{
    DIR *tasks = opendir("/proc/self/task");
    int restless = 0;
    while (dirent *task = readdir(tasks)) {
        std::string call;
        if (task->d_name[0] == '.' || atoi(task->d_name) == getpid()) continue;
        std::ifstream(std::string("/proc/self/task/") + task->d_name + "/syscall") >> call;
        restless += call != std::to_string(SYS_futex) && call != std::to_string(SYS_read);
    }
    closedir(tasks);
    return restless <= spinning;
}

// One of a pool of workers. The first takes the lock, the second waits for it, and the third has a bug.
std::atomic<bool> settled;
FRAME void serve()
{
    static std::atomic<int> workers;
    int number = workers++;
    if (number == 0) fetch_reply();
    if (number == 1) bystander();
    while (!settled) usleep(1000);
    give_up();
}

void pass_on(int number) { signal(number, SIG_DFL); raise(number); }

int main(int argc, char **argv)
{
    struct Scenario { std::function<void()> begin; int spinning; };
    const std::map<std::string, Scenario> scenarios = {
        {"transfer", {[] { start(transfer_out), start(transfer_in); }}},
        {"resize", {[] { start(resize_down), start(resize_up); }}},
        {"ring", {[] { start(ring_one), start(ring_two), start(ring_three); }}},
        {"reenter", {[] { start(reenter_outer); }}},
        {"table", {[] { start(table_write), start(table_read); }}},
        {"write", {[] { start(write_ahead), start(write_behind); }}},
        {"gate", {[] { start(gate_ahead), start(gate_behind); }}},
        {"gate_passed", {[] { start(gate_passed), std::thread(gate_left_shut).join(), start(gate_behind); }}},
        {"print", {[] { start(print_first), start(print_second); }}},
        {"pay", {[] { start(pay_out), start(pay_back); }}},
        {"shutdown", {[] { start(shutdown_all); }}},
        {"patient", {[] { start(patient_one), start(patient_two); }}},
        {"upgrade", {[] { start(table_upgrade); }}},
        {"forget", {[] { std::thread(forget_unlock).join(); }}},
        {"spin_forever", {[] { start(spin_forever); }, 1}},
        {"spin_alone", {[] { arrived++, start(spin_alone); }, 1}},
        {"fetch_reply", {[] { start(fetch_reply); }}},
        {"pool", {[] { start(serve), start(serve), start(serve); }, 1}},
        {"idle", {[] { arrived++; }}},
    };
    const Scenario &scenario = scenarios.at(argv[1]);
    std::string ending = argv[2];
    for (int n = argc > 3 ? atoi(argv[3]) : 4; n > 0; n--) start(idle_worker);
    scenario.begin();
    // The bystanders come late, so that the threads of the scenario have their locks.
    for (int round = 0; round < 2; round++) {
        for (int calm = 0; calm < 3; calm = is_settled(scenario.spinning) && arrived ? calm + 1 : 0) usleep(2000);
        for (int n = 0; n < 2 && !round && argv[1] != std::string("pool"); n++) start(bystander);
    }
    settled = true;
    if (ending == "handled") signal(SIGABRT, pass_on);
    if (ending == "watchdog") start(bark);
    if (ending == "assertion") check_books();
    if (ending == "fault") unrelated_bug();
    if ((ending == "supervisor" || ending == "handled") && !fork()) {
        usleep(20000);
        _exit(kill(getppid(), SIGABRT));
    }
    for (;;) pause();
}
