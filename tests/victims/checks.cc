// Fails one of two unrelated glog CHECKs. usage: checks quota|order
#include <glog/logging.h>

static volatile int used = 11;

__attribute__((noinline)) void charge_quota()
{
    CHECK_LE(used, 10) << "quota exceeded";
}

__attribute__((noinline)) void append_entry()
{
    CHECK(used == 0) << "entries out of order";
}

int main(int, char **argv)
{
    google::InitGoogleLogging(argv[0]);
    google::InstallFailureSignalHandler();
    FLAGS_logtostderr = true;
    (argv[1][0] == 'q' ? charge_quota : append_entry)();
    return 2;
}
