#include "unit.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "base/time.h"

#include <sys/mman.h>
#include <unistd.h>

TEST(times_read_alike_however_they_are_spelled)
{
    static const char *const SPELLINGS[] = {
        "2026-03-21T10:00:00Z",
        "2026-03-21 11:00:00+01:00",
        "2026-03-21t10:00z",
        " 2026/03/21 10:00:00 ",
        "21.03.2026 10:00",
        "3/21/2026 10:00:00 AM",
        "21/03/2026 10:00",
        "20260321T100000Z",
        "20260321100000",
        "Sat, 21 Mar 2026 10:00:00 GMT",
        "Sat Mar 21 10:00:00 2026",
        "March 21, 2026 10:00",
        "2026-03-21 05:00:00 -0500",
        "2026-03-21T10-00-00Z",
        "1774087200",
        "1774087200000",
        "1774087200000000",
        "1774087200000000000",
        "2026-03-21 10:00:00 +0000 UTC",
        "21-Mar-2026 10:00",
        "2026-03-21T10:00:00.000Z",
    };
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        int64_t time = 0;
        struct error error = {0};
        char text[TIME_TEXT_SIZE];
        if (!time_parse(SPELLINGS[i], &time, &error))
            fail_msg("%s", error.message);
        assert_string_equal(time_to_text(time, text), "2026-03-21T10:00:00Z");
    }
}

TEST(a_fraction_is_printed_only_where_there_is_one)
{
    int64_t time = 0;
    char text[TIME_TEXT_SIZE];
    assert_true(time_parse("2026-03-01T10:00:00.250Z", &time, NULL));
    assert_string_equal(time_to_text(time, text), "2026-03-01T10:00:00.25Z");
}

TEST(doubtful_times_are_refused)
{
    static const char *const BAD[] = {"",           "soon",  "2026-02-30",          "2026-03-01T25:00",
                                      "1969-12-31", "12345", "2026-03-01 10:00 CET"};
    int64_t time;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_false(time_parse(BAD[i], &time, &error));
    assert_false(time_parse("01/02/2026", &time, &error));
    assert_non_null(strstr(error.message, "day/month or month/day"));
}

TEST(durations_read_alike_however_they_are_spelled)
{
    static const char *const GOOD[] = {"90m", "1.5h", "1h30m", "1 hour 30 min", "5400S", "5400000ms"};
    static const char *const BAD[] = {"",        "90",  "h",       "1h30",          "-1h",
                                      "1 month", "1.h", "1,500ms", "999999999999w", "1 Mar 2026"};
    int64_t duration = 0;
    for (size_t i = 0; i < COUNT_OF(GOOD); i++) {
        assert_true(duration_parse(GOOD[i], &duration));
        assert_int_equal(duration, 90 * MINUTE);
    }
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_false(duration_parse(BAD[i], &duration));
}

TEST(a_buffer_stops_at_its_limit_and_stays_stopped)
{
    GUARD(buffer_release) struct buffer buffer = {.limit = 5};
    assert_true(buffer_printf(&buffer, "%d", 1234));
    assert_false(buffer_append_text(&buffer, "56"));
    assert_false(buffer_append_text(&buffer, "5"));
    assert_string_equal(buffer_text(&buffer), "1234");
}

TEST(a_cursor_fails_for_good_past_its_end)
{
    struct cursor cursor = cursor_over("\x01\x02\x03", 3);
    assert_int_equal(cursor_integer(&cursor, 2), 0x0201);
    assert_null(cursor_text(&cursor));
    assert_int_equal(cursor_integer(&cursor, 1), 0);
    assert_true(cursor.failed);
}

TEST(a_map_keeps_every_key_as_it_grows)
{
    GUARD(map_release) struct map map = {0};
    static int values[5000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        map_add(&map, &i, sizeof i)->value = &values[i];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_ptr_equal(map_get(&map, &i, sizeof i), &values[i]);
    assert_null(map_get(&map, "other", 5));
    assert_int_equal(map.count, COUNT_OF(values));
}

TEST(bytes_that_are_not_utf8_become_question_marks)
{
    GUARD(arena_release) struct arena arena = {0};
    assert_string_equal(utf8_copy(&arena, "a\xc3\xa9\xff\xc0\x80\xed\xa0\x80z", 99), "a\xc3\xa9??????z");
    assert_string_equal(utf8_copy(&arena, "a\xc3\xa9", 2), "a?");
}

TEST(a_long_path_does_not_push_the_cause_out_of_an_error)
{
    GUARD(buffer_release) struct buffer path = {.limit = 4 * KIB};
    GUARD(arena_release) struct arena arena = {0};
    while (path.size < 2 * KIB) {
        buffer_append_text(&path, path.size % 7 ? "\xe2\x82\xac" : "/");
        struct error error;
        error_set(&error, "the disk is full");
        error_prefix(&error, "%s", buffer_text(&path));
        assert_true(text_ends_with(error.message, ": the disk is full"));
        assert_string_equal(utf8_copy(&arena, error.message, SIZE_MAX), error.message);
        error_set(&error, "%s", buffer_text(&path));
        assert_string_equal(utf8_copy(&arena, error.message, SIZE_MAX), error.message);
    }
}

TEST(base64_reads_back_and_refuses_anything_else)
{
    static const char *const BAD[] = {"QQ", "Q===", "QQ==QQ==", "QUJD    ", " QUJD   ", "QU-D", "===="};
    GUARD(arena_release) struct arena arena = {0};
    size_t size = 0;
    for (size_t length = 0; length <= 6; length++) {
        const char *bytes = base64_to_bytes(&arena, base64_from_bytes(&arena, "\xff\0abcd", length), &size);
        assert_int_equal(size, length);
        assert_memory_equal(bytes, "\xff\0abcd", length);
    }
    assert_string_equal(base64_from_bytes(&arena, "AB", 2), "QUI=");
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_null(base64_to_bytes(&arena, BAD[i], &size));
}

TEST(the_time_of_a_file_from_the_far_future_does_not_overflow)
{
    char text[TIME_TEXT_SIZE];
    assert_string_equal(time_to_text(time_from_timespec((struct timespec){INT64_MAX, 1}), text),
                        "9999-12-31T23:59:59Z");
    assert_int_equal(time_from_timespec(time_to_timespec(1774087200250000)), 1774087200250000);
}

TEST(a_vector_keeps_its_order_through_inserts_and_removals)
{
    GUARD(vector_release) VECTOR(char) letters = {0};
    for (const char *letter = "abcdefghij"; *letter; letter++)
        *vector_insert(&letters, letters.count / 2) = *letter;
    vector_remove(&letters, 0);
    vector_remove(&letters, letters.count - 1);
    vector_remove(&letters, 2);
    assert_int_equal(letters.count, 7);
    assert_memory_equal(letters.items, "dfjigec", 7);
}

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
        cmocka_unit_test(times_read_alike_however_they_are_spelled),
        cmocka_unit_test(a_fraction_is_printed_only_where_there_is_one),
        cmocka_unit_test(doubtful_times_are_refused),
        cmocka_unit_test(durations_read_alike_however_they_are_spelled),
        cmocka_unit_test(a_buffer_stops_at_its_limit_and_stays_stopped),
        cmocka_unit_test(a_cursor_fails_for_good_past_its_end),
        cmocka_unit_test(a_map_keeps_every_key_as_it_grows),
        cmocka_unit_test(bytes_that_are_not_utf8_become_question_marks),
        cmocka_unit_test(a_long_path_does_not_push_the_cause_out_of_an_error),
        cmocka_unit_test(base64_reads_back_and_refuses_anything_else),
        cmocka_unit_test(the_time_of_a_file_from_the_far_future_does_not_overflow),
        cmocka_unit_test(a_vector_keeps_its_order_through_inserts_and_removals),
        cmocka_unit_test(a_copy_of_a_file_keeps_its_holes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
