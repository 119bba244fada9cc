#include "unit.h"

#include "epidemiology/table/ranking.h"

static int in_order(const void *a, const void *b)
{
    const struct rank *first = a, *second = b;
    return first->key != second->key   ? COMPARE(first->key, second->key)
           : first->tie != second->tie ? COMPARE(first->tie, second->tie)
                                       : COMPARE(first->index, second->index);
}

TEST(any_part_is_what_a_full_sort_gives)
{
    enum { MOST = 900 };
    struct rank ranks[MOST], sorted[MOST];
    unsigned seed = 1;
    for (int round = 0; round < 1000; round++) {
        size_t count = (size_t)rand_r(&seed) % MOST, from = (size_t)rand_r(&seed) % (count + 5),
               until = from + (size_t)rand_r(&seed) % 60;
        for (uint32_t i = 0; i < count; i++) {
            int64_t shapes[] = {rand_r(&seed), rand_r(&seed) % 3, i, -(int64_t)i, 0};
            sorted[i] = ranks[i] =
                (struct rank){shapes[round % COUNT_OF(shapes)], (uint32_t)rand_r(&seed) % 2, i};
        }
        qsort(sorted, count, sizeof *sorted, in_order);
        GUARD(shortlist_release) struct shortlist best = {.until = until};
        for (size_t i = 0; i < count; i++)
            shortlist_offer(&best, ranks[i]);
        shortlist_finish(&best, from);
        assert_int_equal(best.ranks.count, MIN(until, count) - MIN(from, count));
        for (size_t i = from; i < MIN(until, count); i++)
            assert_int_equal(best.ranks.items[i - from].index, sorted[i].index);
    }
}

static struct rank rank_in(const void *ranks, size_t index)
{
    return ((const struct rank *)ranks)[index];
}

/* In the last shape, the sample has only the lowest keys, so its guess fails. */
TEST(a_far_page_of_a_long_list_is_what_a_full_sort_gives)
{
    enum { COUNT = 5 * 4096, ROWS = 50, SHAPES = 6 };
    static struct rank ranks[COUNT], sorted[COUNT];
    unsigned seed = 1;
    for (size_t shape = 0; shape < SHAPES; shape++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            int64_t keys[SHAPES] = {rand_r(&seed), rand_r(&seed) % 3, -(int64_t)i, 0, i % 2 ? INT64_MAX : -1,
                                    i % 5};
            sorted[i] = ranks[i] = (struct rank){keys[shape], (uint32_t)rand_r(&seed) % 99, i};
        }
        qsort(sorted, COUNT, sizeof *sorted, in_order);
        for (size_t from = 0; from < COUNT + 2000; from += 1023) {
            GUARD(vector_release) rank_list page = rank_places(COUNT, rank_in, ranks, from, from + ROWS);
            assert_int_equal(page.count, MIN(from + ROWS, COUNT) - MIN(from, COUNT));
            FOR_EACH (rank, &page)
                assert_int_equal(rank->index, sorted[from + (size_t)(rank - page.items)].index);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_part_is_what_a_full_sort_gives),
                                       cmocka_unit_test(a_far_page_of_a_long_list_is_what_a_full_sort_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
