#include "unit.h"

#include "analyzer/core/image.h"

static uint8_t file[3 * IMAGE_PAGE + 100];

TEST(a_sparse_image_tells_unfetched_from_absent_and_asks_for_whole_pages)
{
    GUARD(image_free) struct image *image = image_sparse(sizeof file);
    GUARD(vector_release) range_list wanted = {0};
    uint64_t word;
    assert_int_equal(image_read(image, sizeof file - 4, &word, sizeof word), ABSENT);
    assert_false(image_incomplete(image));
    assert_int_equal(image_read(image, IMAGE_PAGE - 4, &word, sizeof word), UNFETCHED);
    assert_int_equal(image_read(image, sizeof file - 8, &word, sizeof word), UNFETCHED);
    image_take_wanted(image, &wanted);
    const struct range expected[] = {{0, 2 * IMAGE_PAGE}, {3 * IMAGE_PAGE, 100}};
    assert_int_equal(wanted.count, 2);
    assert_memory_equal(wanted.items, expected, sizeof expected);
    assert_false(image_incomplete(image));
}

TEST(bytes_that_arrive_in_any_pieces_read_back_once_they_are_there)
{
    uint64_t random = 1;
    for (size_t i = 0; i < sizeof file; i++)
        file[i] = (uint8_t)(i * 7 + i / 251);
    GUARD(image_free) struct image *image = image_sparse(IMAGE_SIZE_UNKNOWN);
    uint8_t copy[sizeof file];
    for (size_t at = 0, step; at < sizeof file; at += step) {
        random = random * 6364136223846793005 + 1442695040888963407;
        step = MIN(1 + (random >> 54), sizeof file - at);
        assert_int_equal(image_read(image, at, copy, 1), UNFETCHED);
        assert_true(image_add(image, at, file + at, step));
    }
    assert_int_equal(image_read(image, 1, copy, sizeof copy), UNFETCHED);
    image_set_size(image, sizeof file);
    assert_int_equal(image_read(image, 1, copy, sizeof copy), ABSENT);
    assert_int_equal(image_read(image, 0, copy, sizeof copy), PRESENT);
    assert_memory_equal(copy, file, sizeof file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sparse_image_tells_unfetched_from_absent_and_asks_for_whole_pages),
        cmocka_unit_test(bytes_that_arrive_in_any_pieces_read_back_once_they_are_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
