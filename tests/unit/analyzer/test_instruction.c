#include "unit.h"

#include "analyzer/arch/moves.h"
#include "analyzer/arch/x86_64.h"

enum { ADDRESS = 0x1000 };

struct decoded {
    struct instruction instruction;
    struct moves moves;
    char text[INSTRUCTION_TEXT_SIZE];
};

static struct decoded decode(const char *code, size_t size)
{
    struct decoded decoded = {0};
    struct instruction_decoder *decoder = decoder_new();
    assert_true(instruction_decode(decoder, &ARCH_X86_64, (const uint8_t *)code, size, ADDRESS,
                                   &decoded.instruction));
    assert_int_equal(decoded.instruction.length, size);
    decoded.moves = instruction_moves(decoder);
    instruction_text(decoder, decoded.text);
    decoder_free(decoder);
    return decoded;
}
#define DECODE(code) decode(code, sizeof(code) - 1)

TEST(an_avx_512_operand_has_its_index_and_its_scaled_displacement)
{
    struct instruction compare =
        DECODE("\x62\xf3\x7d\x20\x3f\x07\x00").instruction; /* vpcmpeqb (%rdi),%ymm16,%k0 */
    assert_true(compare.memory_count == 1 && compare.memory->base == RDI && !compare.memory->writes);
    assert_false(compare.universal);

    /* vpxorq -0x40(%rdi,%rdx),%ymm17,%ymm17 */
    struct memory_operand sum = DECODE("\x62\xe1\xf5\x20\xef\x4c\x17\xfe").instruction.memory[0];
    assert_true(sum.base == RDI && sum.index == RDX && sum.scale == 1 && sum.size == 32);
    assert_int_equal(sum.displacement, -0x40);

    struct instruction store =
        DECODE("\x62\xe1\x7f\x49\x7f\x00").instruction; /* vmovdqu8 %zmm16,(%rax){%k1} */
    assert_true(store.memory_complete && store.memory->base == RAX && store.memory->writes &&
                !store.alignment);

    /* vpgatherdd (%rdi,%zmm1,4),%zmm0{%k1} */
    struct instruction gather = DECODE("\x62\xf2\x7d\x49\x90\x04\x8f").instruction;
    assert_true(!gather.memory_count && !gather.memory_complete);
}

TEST(an_instruction_writes_the_registers_that_it_changes_and_no_others)
{
    assert_int_equal(DECODE("\xc5\xfb\x93\xc0").moves.written, 1 << RAX);               /* kmovd %k0,%eax */
    assert_int_equal(DECODE("\xc5\xfb\x92\xc9").moves.written, 0);                      /* kmovd %ecx,%k1 */
    assert_int_equal(DECODE("\x48\xf7\xf6").moves.written, 1 << RAX | 1 << RDX);        /* div %rsi */
    assert_int_equal(DECODE("\xf3\xa6").moves.written, 1 << RSI | 1 << RDI | 1 << RCX); /* repe cmpsb */
    assert_int_equal(DECODE("\x0f\x05").moves.written, 1 << RAX | 1 << RCX | 1 << R11); /* syscall */
    assert_int_equal(DECODE("\x88\xc4").moves.written, 1 << RAX);                       /* mov %al,%ah */
}

TEST(an_operand_is_written_or_aligned_only_where_the_cpu_does_so)
{
    assert_true(DECODE("\xf0\x0f\xb1\x17").instruction.memory[0].writes); /* lock cmpxchg %edx,(%rdi) */
    assert_true(DECODE("\x0f\x9f\x07").instruction.memory[0].writes);     /* setg (%rdi) */
    assert_false(DECODE("\x85\x07").instruction.memory[0].writes);        /* test %eax,(%rdi) */
    assert_int_equal(DECODE("\x66\x0f\x2f\x44\x24\x08").instruction.alignment, 0); /* comisd 8(%rsp),%xmm0 */
    assert_int_equal(DECODE("\x0f\x29\x04\x24").instruction.alignment, 16);        /* movaps %xmm0,(%rsp) */
}

TEST(the_text_is_in_intel_syntax_and_the_same_wherever_its_data_was_loaded)
{
    struct decoded load = DECODE("\x8b\x05\xab\x00\x00\x00");
    assert_string_equal(load.text, "mov eax, dword ptr [rip+0xab]");
    assert_int_equal(load.instruction.memory->displacement, ADDRESS + 6 + 0xab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_avx_512_operand_has_its_index_and_its_scaled_displacement),
        cmocka_unit_test(an_instruction_writes_the_registers_that_it_changes_and_no_others),
        cmocka_unit_test(an_operand_is_written_or_aligned_only_where_the_cpu_does_so),
        cmocka_unit_test(the_text_is_in_intel_syntax_and_the_same_wherever_its_data_was_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
