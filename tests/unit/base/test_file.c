#include "unit.h"

#include "base/system/file.h"

#include <sys/mman.h>
#include <unistd.h>

TEST(a_copy_of_a_file_keeps_its_holes)
{
    GUARD(close) int from = memfd_create("from", 0);
    GUARD(close) int to = memfd_create("to", 0);
    char bytes[4];
    struct stat status;
    assert_int_equal(pwrite(from, "core", 4, 64 * MIB), 4);
    assert_int_equal(ftruncate(from, 256 * MIB), 0);
    assert_true(fd_copy(from, to));
    assert_int_equal(fd_read_at(to, bytes, 4, 64 * MIB), 4);
    assert_memory_equal(bytes, "core", 4);
    assert_int_equal(fstat(to, &status), 0);
    assert_int_equal(status.st_size, 256 * MIB);
    assert_true((uint64_t)status.st_blocks * 512 <= 4 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_of_a_file_keeps_its_holes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
