#include "unit.h"

#include "ingest/child/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The wait status of a process that runs `act` in the sandbox. It exits with 0 if that gives true. */
static int status_of(enum sandbox_reach reach, bool (*act)(void))
{
    int status = -1;
    pid_t pid = fork();
    if (!pid)
        _exit(!sandbox_enter(reach, 0, NULL) || !act());
    waitpid(pid, &status, 0);
    return status;
}

static bool is_refused(long result)
{
    return result < 0 && errno == ENOSYS;
}

static bool opens_a_file(void)
{
    return open("/dev/null", O_RDONLY) >= 0;
}

static bool cannot_open_a_file(void)
{
    return is_refused(open("/dev/null", O_RDONLY));
}

static bool cannot_reach_out(void)
{
    return is_refused(socket(AF_INET, SOCK_STREAM, 0)) && is_refused(kill(getpid(), 0));
}

static void *give_back(void *argument)
{
    return argument;
}

static bool runs_a_thread(void)
{
    pthread_t thread;
    return !pthread_create(&thread, NULL, give_back, NULL) && !pthread_join(thread, NULL);
}

TEST(only_the_calls_of_its_reach_are_allowed)
{
    assert_int_equal(status_of(SANDBOX_FILES, opens_a_file), 0);
    assert_int_equal(status_of(SANDBOX_FILES, runs_a_thread), 0);
    assert_int_equal(status_of(SANDBOX_FILES, cannot_reach_out), 0);
    assert_int_equal(status_of(SANDBOX_DESCRIPTORS, cannot_open_a_file), 0);
    assert_int_equal(status_of(SANDBOX_DESCRIPTORS, cannot_reach_out), 0);
}

/* Under the sandbox, the calls that load a filter are missing, as they are in an emulator. */
static bool tells_why_it_cannot_confine(void)
{
    struct error error;
    return !sandbox_enter(SANDBOX_FILES, 0, &error) && strstr(error.message, "seccomp");
}

TEST(a_filter_that_cannot_be_loaded_is_an_error)
{
#ifdef EPICORE_SANITIZED
    skip(); /* its sandbox allows prctl, which also loads filters */
#endif
    assert_int_equal(status_of(SANDBOX_FILES, tells_why_it_cannot_confine), 0);
}

/* getpid, which is allowed, by its number in the x32 table. */
static bool calls_as_another_architecture(void)
{
    syscall(0x40000000 | SYS_getpid);
    return true;
}

TEST(a_call_of_another_architecture_ends_the_process)
{
#ifndef __x86_64__
    skip();
#endif
    assert_int_equal(WTERMSIG(status_of(SANDBOX_FILES, calls_as_another_architecture)), SIGSYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_calls_of_its_reach_are_allowed),
        cmocka_unit_test(a_filter_that_cannot_be_loaded_is_an_error),
        cmocka_unit_test(a_call_of_another_architecture_ends_the_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
