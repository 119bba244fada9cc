#include "unit.h"

#include "analyzer/unwind/recursion.h"

static uint64_t draw(uint64_t *random, uint64_t below)
{
    *random = *random * 6364136223846793005 + 1442695040888963407;
    return (*random >> 33) % below;
}

/* Runs of cycles, some long and some not, between single frames. */
static void make_stack(uint64_t *random, struct walk *walk)
{
    for (uint64_t runs = 1 + draw(random, 12); runs > 0; runs--) {
        uint64_t first = 1 + 100 * draw(random, 1000), period = 1 + draw(random, 40),
                 length = 1 + draw(random, 900);
        for (uint64_t i = 0; i < length; i++)
            vector_add(&walk->frames)->pc = first + i % period;
    }
}

TEST(folding_keeps_both_ends_and_every_frame_at_its_true_depth)
{
    uint64_t random = 7;
    for (int round = 0; round < 300; round++) {
        GUARD(walk_release) struct walk whole = {0};
        GUARD(walk_release) struct walk folded = {0};
        make_stack(&random, &whole);
        FOR_EACH (frame, &whole.frames)
            *vector_add(&folded.frames) = *frame;
        recursion_fold(&folded);

        uint64_t depth = 0, last_omitted = 0;
        FOR_EACH (frame, &folded.frames) {
            assert_true(depth < whole.frames.count && whole.frames.items[depth].pc == frame->pc);
            depth += 1 + (last_omitted = frame->omitted);
        }
        assert_int_equal(depth, whole.frames.count);
        assert_int_equal(last_omitted, 0);
        assert_in_range(folded.frames.count, 1, MOST_KEPT_FRAMES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_both_ends_and_every_frame_at_its_true_depth)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
