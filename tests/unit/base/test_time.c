#include "unit.h"

#include "base/time.h"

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
        "2026-03-21 05:00:00 -0500 EST",
        "Sat Mar 21 10:00:00 UTC 2026",
        "Sat 2026-03-21 10:00:00 UTC",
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
    static const char *const BAD[] = {
        "",           "soon",  "2026-02-30",           "2026-03-01T25:00",
        "1969-12-31", "12345", "2026-03-01 10:00 CET", "2026-03-01 10:00 +0100 PM"};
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

TEST(the_time_of_a_file_from_the_far_future_does_not_overflow)
{
    char text[TIME_TEXT_SIZE];
    assert_string_equal(time_to_text(time_from_timespec((struct timespec){INT64_MAX, 1}), text),
                        "9999-12-31T23:59:59Z");
    assert_int_equal(time_from_timespec(time_to_timespec(1774087200250000)), 1774087200250000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_read_alike_however_they_are_spelled),
        cmocka_unit_test(a_fraction_is_printed_only_where_there_is_one),
        cmocka_unit_test(doubtful_times_are_refused),
        cmocka_unit_test(durations_read_alike_however_they_are_spelled),
        cmocka_unit_test(the_time_of_a_file_from_the_far_future_does_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
