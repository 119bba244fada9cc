#include "unit.h"

#include "analyzer/unwind/shape.h"

enum { BASE = 0x1000 };

/* The shape of machine code, as the only function of a binary that has one segment. */
static const struct shape *shape_of_code(const char *code, size_t size, struct build **build)
{
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr text;
        char code[64];
    } *image = must_allocate(1, sizeof *image);
    image->header = (Elf64_Ehdr){{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                 ET_DYN,
                                 EM_X86_64,
                                 EV_CURRENT,
                                 .e_phoff = sizeof(Elf64_Ehdr),
                                 .e_phentsize = sizeof(Elf64_Phdr),
                                 .e_phnum = 1};
    image->text =
        (Elf64_Phdr){PT_LOAD, PF_R | PF_X, sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr), BASE, BASE, size, size};
    memcpy(image->code, code, size);
    *build = build_new((struct found_files){elf_file_adopt(image, sizeof *image)});
    bool is_new;
    struct symbol *symbol = build_answer(*build, ASK_SYMBOL, BASE, sizeof *symbol, &is_new);
    *symbol = (struct symbol){BASE, BASE + size, "function"};
    struct instruction_decoder *decoder = decoder_new();
    const struct shape *shape = shape_of(*build, decoder, BASE);
    decoder_free(decoder);
    return shape;
}

TEST(the_height_is_followed_past_the_frame_pointer_and_along_both_branches)
{
    static const char CODE[] = "\x55"             /*  0 push %rbp */
                               "\x48\x89\xe5"     /*  1 mov %rsp,%rbp */
                               "\x48\x83\xec\x20" /*  4 sub $32,%rsp */
                               "\x74\x02"         /*  8 je 12 */
                               "\xc9"             /* 10 leave */
                               "\xc3"             /* 11 ret */
                               "\xff\xd0"         /* 12 call *%rax */
                               "\xc9"             /* 14 leave */
                               "\xff\xe0";        /* 15 jmp *%rax */
    static const int64_t HEIGHTS[][2] = {{0, 8}, {1, 16}, {8, 48}, {11, 8}, {13, 48}, {15, 8}};
    GUARD(build_free) struct build *build = NULL;
    const struct shape *shape = shape_of_code(CODE, sizeof CODE - 1, &build);
    for (size_t i = 0; i < COUNT_OF(HEIGHTS); i++)
        assert_int_equal(shape_height(shape, BASE + (uint64_t)HEIGHTS[i][0]), HEIGHTS[i][1]);
    assert_true(shape->sets_frame_pointer && shape->needs_alignment && shape->is_complete);
    assert_true(shape->calls.count == 1 && shape->calls.items->returns_to == BASE + 14);
    assert_true(shape->indirect_exits.count == 1 && shape->indirect_exits.items->from == BASE + 15);
}

TEST(a_height_that_the_code_does_not_fix_is_unknown)
{
    static const char GROWS[] = "\x55\x48\x29\xc4\x90"; /* push %rbp; sub %rax,%rsp; nop */
    static const char LOOPS[] = "\x55\x50\x75\xfd\x90"; /* push %rbp; 1: push %rax; jne 1b; nop */
    for (int i = 0; i < 2; i++) {
        GUARD(build_free) struct build *build = NULL;
        const struct shape *shape = shape_of_code(i ? LOOPS : GROWS, 5, &build);
        assert_int_equal(shape_height(shape, BASE), 8);
        assert_int_equal(shape_height(shape, BASE + 4), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_height_is_followed_past_the_frame_pointer_and_along_both_branches),
        cmocka_unit_test(a_height_that_the_code_does_not_fix_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
