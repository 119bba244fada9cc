#include "unit.h"

#include "host/core_pattern.h"

#include <fnmatch.h>
#include <sys/resource.h>

static enum core_reach reach_of(const char *pattern, bool uses_pid, uint64_t limit)
{
    struct core_route route;
    core_route_from(pattern, uses_pid, limit, &route);
    assert_true((route.reach == REACH_SURE) == !*route.why.message);
    return route.reach;
}

TEST(only_unique_names_in_one_folder_are_sure_to_reach_us)
{
    assert_int_equal(reach_of("/tmp/core.%e.%p", false, RLIM_INFINITY), REACH_SURE);
    assert_int_equal(reach_of("/tmp/core", true, RLIM_INFINITY), REACH_SURE);
    assert_int_equal(reach_of("/tmp/%u/core-%P", false, RLIM_INFINITY), REACH_SURE);
    assert_int_equal(reach_of("/tmp/core.%e.%t", false, RLIM_INFINITY), REACH_PARTIAL);
    assert_int_equal(reach_of("/tmp/core%%p", false, RLIM_INFINITY), REACH_PARTIAL);
    assert_int_equal(reach_of("/tmp/core.%p", false, MIB), REACH_PARTIAL);
    assert_int_equal(reach_of("core", false, RLIM_INFINITY), REACH_PARTIAL);
    assert_int_equal(reach_of("core.%p", false, RLIM_INFINITY), REACH_PARTIAL);
}

TEST(collectors_and_missing_folders_are_out_of_reach)
{
    assert_int_equal(reach_of("|/usr/lib/systemd/systemd-coredump %P %u", true, RLIM_INFINITY), REACH_NONE);
    assert_int_equal(reach_of("@/run/coredump.socket", false, RLIM_INFINITY), REACH_NONE);
    assert_int_equal(reach_of("", false, RLIM_INFINITY), REACH_NONE);
    assert_int_equal(reach_of("/no/such/folder/core.%p", false, RLIM_INFINITY), REACH_NONE);
    assert_int_equal(reach_of("/tmp/core.%p", false, 0), REACH_NONE);
}

TEST(the_glob_fits_the_names_that_the_kernel_makes)
{
    static const struct {
        const char *pattern, *folder, *fits, *other;
        bool uses_pid;
    } CASES[] = {
        {"core", "", "core", "core.17", false},
        {"core", "", "core.17", "core.c", true},
        {"/tmp/%u/[%e]-%p%", "/tmp", "[leaf]-17", "l-17", true},
        {"/core.%P", "/", "core.17.17", "core.17", true},
        {"", "", ".17", "core", true},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct core_route route;
        core_route_from(CASES[i].pattern, CASES[i].uses_pid, RLIM_INFINITY, &route);
        assert_string_equal(route.folder, CASES[i].folder);
        assert_int_equal(fnmatch(route.name, CASES[i].fits, 0), 0);
        assert_int_not_equal(fnmatch(route.name, CASES[i].other, 0), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_unique_names_in_one_folder_are_sure_to_reach_us),
        cmocka_unit_test(collectors_and_missing_folders_are_out_of_reach),
        cmocka_unit_test(the_glob_fits_the_names_that_the_kernel_makes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
