#include "unit.h"

#include "analyzer/symbols/disk_cache.h"
#include "base/system/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <time.h>
#include <unistd.h>

static int remove_path(const char *path, const struct stat *status UNUSED, int type UNUSED,
                       struct FTW *at UNUSED)
{
    return remove(path);
}

static bool has_entry(struct disk_cache *cache, const char *build)
{
    GUARD(disk_entry_close) struct disk_entry entry = {0};
    struct disk_slot slot = disk_slot_of(cache, build, &(struct found_files){0});
    return disk_entry_open(&slot, "table", &entry);
}

TEST(the_cache_stays_within_its_limit_and_keeps_the_newest)
{
    static const char BYTES[100 * KIB];
    char folder[] = "/tmp/epicore-test-XXXXXX", build[16];
    struct disk_cache cache = {mkdtemp(folder), MIB};
    for (int number = 0; number < 40; number++) {
        snprintf(build, sizeof build, "build %d", number);
        struct disk_slot slot = disk_slot_of(&cache, build, &(struct found_files){0});
        disk_entry_put(&slot, "table", BYTES, sizeof BYTES);
        assert_true(has_entry(&cache, build));
        assert_true(folder_bytes(folder) <= MIB + 64 * KIB);
    }
    assert_false(has_entry(&cache, "build 0"));
    nftw(folder, remove_path, 4, FTW_DEPTH | FTW_PHYS);
}

static void put_large(struct disk_cache *cache, const char *build)
{
    static const char BYTES[MIB];
    struct disk_slot slot = disk_slot_of(cache, build, &(struct found_files){0});
    disk_entry_put(&slot, "table", BYTES, sizeof BYTES);
}

TEST(a_large_entry_displaces_only_one_that_has_not_been_used_for_an_hour)
{
    char folder[] = "/tmp/epicore-test-XXXXXX";
    struct disk_cache cache = {mkdtemp(folder), 5 * MIB / 2}, later = cache;
    put_large(&cache, "first");
    put_large(&cache, "second");
    put_large(&cache, "third");
    assert_true(has_entry(&cache, "first") && has_entry(&cache, "second") && !has_entry(&cache, "third"));

    struct disk_slot slot = disk_slot_of(&cache, "second", &(struct found_files){0});
    GUARD(free) char *path = must_format("%s/%s.epicore/table", folder, slot.key);
    const struct timespec times[] = {{time(NULL) - 3700}, {.tv_nsec = UTIME_OMIT}};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
    put_large(&later, "third");
    assert_true(has_entry(&cache, "first") && !has_entry(&cache, "second") && has_entry(&cache, "third"));
    nftw(folder, remove_path, 4, FTW_DEPTH | FTW_PHYS);
}

TEST(appended_records_come_back_in_order_up_to_the_limit)
{
    char folder[] = "/tmp/epicore-test-XXXXXX";
    struct disk_cache cache = {mkdtemp(folder), MIB};
    struct disk_slot slot = disk_slot_of(&cache, "build", &(struct found_files){0});
    const char *const words[] = {"one", "a second that is longer than a record's head", "three", "too many"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        disk_entry_append(&slot, "words", words[i], strlen(words[i]) + 1, 128);
    GUARD(disk_entry_close) struct disk_entry entry = {0};
    assert_true(disk_entry_open(&slot, "words", &entry));
    for (size_t i = 0; i < 3; i++)
        assert_string_equal((const char *)disk_entry_next(&entry).at, words[i]);
    assert_true(disk_entry_next(&entry).failed);
    nftw(folder, remove_path, 4, FTW_DEPTH | FTW_PHYS);
}

TEST(a_large_entry_that_was_checked_is_checked_again_after_a_write)
{
    static const char BYTES[2 * MIB];
    char folder[] = "/tmp/epicore-test-XXXXXX";
    struct disk_cache cache = {mkdtemp(folder), GIB};
    struct disk_slot slot = disk_slot_of(&cache, "build", &(struct found_files){0});
    disk_entry_put(&slot, "table", BYTES, sizeof BYTES);
    assert_true(has_entry(&cache, "build"));
    GUARD(free) char *path = must_format("%s/%s.epicore/table", folder, slot.key);
    GUARD(close) int fd = open(path, O_WRONLY);
    assert_int_equal(pwrite(fd, "x", 1, MIB), 1);
    assert_false(has_entry(&cache, "build"));
    nftw(folder, remove_path, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cache_stays_within_its_limit_and_keeps_the_newest),
        cmocka_unit_test(a_large_entry_displaces_only_one_that_has_not_been_used_for_an_hour),
        cmocka_unit_test(appended_records_come_back_in_order_up_to_the_limit),
        cmocka_unit_test(a_large_entry_that_was_checked_is_checked_again_after_a_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
