#include "analyzer/symbols/imports.h"

#include "analyzer/symbols/demangle.h"

static const char *symbol_name(const struct elf_file *file, size_t table_index, size_t index)
{
    GElf_Shdr table;
    Elf64_Sym symbol;
    if (!gelf_getshdr(elf_getscn(file->elf, table_index), &table))
        return NULL;
    struct cursor symbols = elf_file_bytes(file, table.sh_offset, table.sh_size);
    cursor_take(&symbols, index * sizeof symbol);
    if (!cursor_read(&symbols, &symbol, sizeof symbol) || !symbol.st_name)
        return NULL;
    return elf_strptr(file->elf, table.sh_link, symbol.st_name);
}

static const char *relocated_to(const struct elf_file *file, const char *section, uint64_t slot)
{
    GElf_Shdr header;
    if (!elf_file_section(file, section, &header))
        return NULL;
    struct cursor relocations = elf_file_bytes(file, header.sh_offset, header.sh_size);
    for (Elf64_Rela relocation; cursor_read(&relocations, &relocation, sizeof relocation);)
        if (relocation.r_offset == slot)
            return symbol_name(file, header.sh_link, ELF64_R_SYM(relocation.r_info));
    return NULL;
}

const char *import_name(struct build *build, uint64_t slot)
{
    bool is_new;
    const char **name = build_answer(build, ASK_IMPORT, slot, sizeof *name, &is_new);
    if (!is_new)
        return *name;
    const struct elf_file *binary = build->files.binary;
    const char *mangled = relocated_to(binary, ".rela.plt", slot) ?: relocated_to(binary, ".rela.dyn", slot);
    if (mangled)
        *name = demangle_function(&build->arena, mangled);
    return *name;
}
