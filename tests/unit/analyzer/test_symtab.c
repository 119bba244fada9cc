#include "unit.h"

#include "analyzer/symbols/symbol_table.h"
#include "analyzer/symbols/symtab.h"
#include "analyzer/symbols/unit_index.h"
#include "base/buffer.h"

enum { BASE = 0x1000, CODE_SIZE = 0x4000, MOST_SYMBOLS = 600, TEXT = 1, NAMES = 2 };

struct made_file {
    Elf64_Ehdr header;
    Elf64_Phdr text;
    Elf64_Shdr sections[4];
    Elf64_Sym symbols[MOST_SYMBOLS];
    char names[MOST_SYMBOLS * 16];
    size_t symbol_count, names_size;
};

static struct made_file *begin_file(void)
{
    struct made_file *made = NEW(struct made_file);
    made->header = (Elf64_Ehdr){{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                ET_DYN,
                                EM_X86_64,
                                EV_CURRENT,
                                .e_phoff = offsetof(struct made_file, text),
                                .e_shoff = offsetof(struct made_file, sections),
                                .e_phentsize = sizeof(Elf64_Phdr),
                                .e_phnum = 1,
                                .e_shentsize = sizeof(Elf64_Shdr),
                                .e_shnum = COUNT_OF(made->sections)};
    made->text = (Elf64_Phdr){PT_LOAD, PF_R | PF_X, 0, BASE, BASE, 0, CODE_SIZE};
    made->sections[TEXT] = (Elf64_Shdr){0, SHT_NOBITS, SHF_EXECINSTR, BASE, 0, CODE_SIZE};
    made->sections[NAMES] =
        (Elf64_Shdr){0, SHT_STRTAB, 0, 0, offsetof(struct made_file, names), sizeof made->names};
    made->sections[3] =
        (Elf64_Shdr){0, SHT_SYMTAB, 0, 0, offsetof(struct made_file, symbols), sizeof made->symbols, NAMES};
    made->names_size = 1;
    return made;
}

/* A size of 0 makes it a label. */
static void add(struct made_file *made, const char *name, uint64_t start, uint64_t size)
{
    unsigned char info = ELF64_ST_INFO(STB_GLOBAL, size ? STT_FUNC : STT_NOTYPE);
    made->symbols[made->symbol_count++] =
        (Elf64_Sym){(Elf64_Word)made->names_size, info, 0, TEXT, start, size};
    memcpy(made->names + made->names_size, name, strlen(name));
    made->names_size += strlen(name) + 1;
}

static struct symtab *open_made(struct made_file *made, struct found_files *files)
{
    *files = (struct found_files){elf_file_adopt(made, sizeof *made)};
    return symtab_open(files, &(struct disk_slot){0});
}

TEST(aliases_labels_and_twins_are_told_apart)
{
    struct made_file *made = begin_file();
    add(made, "__libc_open", 0x1100, 0x100);
    add(made, "open", 0x1100, 0x100);
    add(made, "retry", 0x1180, 0);
    add(made, "entry", 0x1400, 0);
    add(made, "$x", 0x1500, 0);
    add(made, "left", 0x4000, 0x10);
    add(made, "right", 0x4000, 0x10);
    add(made, "outside", 0x900000, 0x10);
    struct found_files files;
    struct symtab *symtab = open_made(made, &files);

    assert_null(symtab_find(symtab, 0x10ff).name);
    assert_string_equal(symtab_find(symtab, 0x1190).name, "open");
    assert_false(symtab_find(symtab, 0x1190).is_shared);
    assert_null(symtab_find(symtab, 0x1200).name);
    assert_string_equal(symtab_find(symtab, 0x3fff).name, "entry");
    assert_int_equal(symtab_find(symtab, 0x1400).end, 0x4000);
    assert_true(symtab_find(symtab, 0x4000).is_shared);
    assert_string_equal(symtab_find(symtab, 0x900008).name, "outside");
    assert_int_equal(symbol_address_in(files.binary, "retry"), 0x1180);
    assert_int_equal(symbol_address_in(files.binary, "ret"), 0);
    symtab_close(symtab);
    files_close(&files);
}

TEST(every_address_finds_its_function_whatever_the_order_of_the_table)
{
    static uint64_t owners[CODE_SIZE];
    struct made_file *made = begin_file();
    unsigned seed = 1;
    for (uint64_t at = 0, size; at < CODE_SIZE - 2000 && made->symbol_count < MOST_SYMBOLS;
         at += size + rand_r(&seed) % 8) {
        size = 1 + rand_r(&seed) % (made->symbol_count % 50 ? 20 : 1500);
        add(made, "function", BASE + at, size);
        for (uint64_t i = 0; i < size; i++)
            owners[at + i] = BASE + at;
        Elf64_Sym *last = &made->symbols[made->symbol_count - 1], moved = *last;
        Elf64_Sym *other = &made->symbols[rand_r(&seed) % made->symbol_count];
        *last = *other;
        *other = moved;
    }
    struct found_files files;
    struct symtab *symtab = open_made(made, &files);
    for (uint64_t at = 0; at < CODE_SIZE; at++)
        assert_int_equal(symtab_find(symtab, BASE + at).start, owners[at]);
    symtab_close(symtab);
    files_close(&files);
}

static void add_set(struct buffer *section, uint16_t version, uint32_t unit, uint64_t start)
{
    buffer_append(section, &(uint32_t){44}, 4);
    buffer_append(section, &version, sizeof version);
    buffer_append(section, &unit, sizeof unit);
    buffer_append(section, (uint8_t[6]){8}, 6);
    buffer_append(section, (uint64_t[4]){start, 0x10}, 32);
}

TEST(an_unknown_or_cut_set_of_address_ranges_does_not_cost_the_others)
{
    GUARD(buffer_release) struct buffer section = {.limit = MIB};
    add_set(&section, 9, 100, 0x1000);
    add_set(&section, 2, 200, 0x2000);
    add_set(&section, 2, 300, 0x3000);
    GUARD(vector_release) span_list spans = {0};
    spans_add_aranges(&spans, cursor_over(section.data, section.size - 1));
    const struct address_span EXPECTED[] = {{0x2000, 0x2010, 200}, {0, 0, 200}};
    assert_int_equal(spans.count, COUNT_OF(EXPECTED));
    assert_memory_equal(spans.items, EXPECTED, sizeof EXPECTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aliases_labels_and_twins_are_told_apart),
        cmocka_unit_test(every_address_finds_its_function_whatever_the_order_of_the_table),
        cmocka_unit_test(an_unknown_or_cut_set_of_address_ranges_does_not_cost_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
