#include "unit.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/vector.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_stops_at_its_limit_and_stays_stopped),
        cmocka_unit_test(a_cursor_fails_for_good_past_its_end),
        cmocka_unit_test(a_map_keeps_every_key_as_it_grows),
        cmocka_unit_test(a_vector_keeps_its_order_through_inserts_and_removals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
