#include "watchdog.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <unistd.h>

namespace leaf
{
namespace
{
bool allThreadsSleep(pid_t process)
{
    for (const auto &task :
         std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/task")) {
        std::string id, name, state;
        std::ifstream(task.path() / "stat") >> id >> name >> state;
        if (state != "S")
            return false;
    }
    return true;
}
} // namespace

void startWatchdog()
{
    pid_t watched = getpid();
    if (fork() != 0)
        return;
    do
        usleep(5000);
    while (!allThreadsSleep(watched));
    kill(watched, SIGABRT);
    _exit(0);
}
} // namespace leaf
