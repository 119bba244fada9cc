/* Telling the kernel's signal frames on x86-64 from other things on a stack. */
#include "unit.h"

#include "analyzer/arch/x86_64.h"

#define ADDRESS 0x7ffd85fb1840ULL
/* Words of the kernel's struct ucontext. */
enum { PC = 21, FLAGS = 22, SEGMENTS = 23, FPSTATE = 28 };

static bool is_frame(uint64_t flags, uint64_t segments, uint64_t fpstate)
{
    uint64_t words[MOST_SIGNAL_FRAME / 8] = {
        [PC] = 0x401000, [FLAGS] = flags, [SEGMENTS] = segments, [FPSTATE] = fpstate};
    struct signal_frame frame;
    return ARCH_X86_64.read_signal_frame((const uint8_t *)words, ADDRESS, &frame);
}

TEST(a_frame_lies_right_under_its_fpu_state)
{
    assert_true(is_frame(0x10206, 0x33, ADDRESS + 448));
    assert_false(is_frame(0x10206, 0x33, ADDRESS + 4096));
}

/* Above zeros, a saved frame pointer can pass for the FPU state's address, and a pointer for cs. */
TEST(an_ordinary_stack_frame_has_no_flags_register)
{
    assert_false(is_frame(ADDRESS + 0xf2, 0x55632a30006b, ADDRESS + 448));
    assert_false(is_frame(0, 0x55632a30006b, ADDRESS + 448));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_lies_right_under_its_fpu_state),
        cmocka_unit_test(an_ordinary_stack_frame_has_no_flags_register),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
