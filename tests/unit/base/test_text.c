#include "unit.h"

#include "base/buffer.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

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

/* The text, or the line that is refused. */
static const char *decoded(struct arena *arena, const char *bytes, size_t size)
{
    GUARD(buffer_release) struct buffer contents = {.limit = size};
    size_t line = 0;
    buffer_append(&contents, bytes, size);
    return text_decode(&contents, &line) ? arena_copy(arena, buffer_text(&contents))
                                         : arena_format(arena, "line %zu", line);
}

TEST(a_text_file_reads_alike_in_utf8_and_utf16_or_is_refused_by_its_line)
{
    GUARD(arena_release) struct arena arena = {0};
    assert_string_equal(decoded(&arena, "", 0), "");
    assert_string_equal(decoded(&arena, "\xef\xbb\xbf€\n", 7), "€\n");
    assert_string_equal(decoded(&arena, "\xff\xfe\xac\x20\xac\x20\xac\x20", 8), "€€€");
    assert_string_equal(decoded(&arena, "\xfe\xff\x20\xac\0\n", 6), "€\n");
    assert_string_equal(decoded(&arena, "\xff\xfe\n\0\0\xdc", 6), "line 2");
    assert_string_equal(decoded(&arena, "a\n\n\xe9", 4), "line 3");
    assert_string_equal(decoded(&arena, "a\0", 2), "line 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_that_are_not_utf8_become_question_marks),
        cmocka_unit_test(a_long_path_does_not_push_the_cause_out_of_an_error),
        cmocka_unit_test(base64_reads_back_and_refuses_anything_else),
        cmocka_unit_test(a_text_file_reads_alike_in_utf8_and_utf16_or_is_refused_by_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
