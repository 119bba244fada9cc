#include "unit.h"

#include "epidemiology/keyed.h"

static int by_key_then_place(const void *first, const void *second)
{
    const struct keyed *a = first, *b = second;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->item, b->item);
}

TEST(keys_of_any_spread_are_sorted_and_equals_keep_their_order)
{
    enum { MOST = 5000 };
    static struct keyed expected[MOST];
    GUARD(vector_release) keyed_list list = {0};
    unsigned seed = 1;
    for (int round = 0; round < 210; round++) {
        size_t count = (size_t)rand_r(&seed) % (round % 2 ? MOST : 60);
        keyed_reset(&list, count);
        for (size_t i = 0; i < count; i++) {
            uint64_t drawn = (uint64_t)rand_r(&seed);
            uint64_t shapes[] = {
                drawn, drawn % 3, i, -i, 7, 1UL << drawn % 64, drawn % 2 ? UINT64_MAX : drawn};
            expected[i] = list.items[i] = (struct keyed){shapes[round % COUNT_OF(shapes)], &expected[i]};
        }
        qsort(expected, count, sizeof *expected, by_key_then_place);
        keyed_sort(&list);
        for (size_t i = 0; i < count; i++)
            assert_ptr_equal(list.items[i].item, expected[i].item);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_of_any_spread_are_sorted_and_equals_keep_their_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
