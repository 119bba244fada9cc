/* One symbol table of a file, read in place. */
#pragma once

#include "analyzer/symbols/elf_file.h"

struct symbol_table {
    const struct elf_file *file;
    Elf_Scn *section;
    const uint8_t *entries;
    size_t count;
    struct cursor names; /* empty, or ended by a NUL */
    bool is_dynamic;
};

/* Moves to the file's next .symtab or .dynsym. Start with only `file` set, which may be NULL. */
bool symbol_table_next(struct symbol_table *table);

static inline Elf64_Sym symbol_table_entry(const struct symbol_table *table, size_t index)
{
    Elf64_Sym entry;
    memcpy(&entry, table->entries + index * sizeof entry, sizeof entry);
    return entry;
}

static inline bool symbol_is_defined(const Elf64_Sym *entry)
{
    return entry->st_shndx != SHN_UNDEF && entry->st_value;
}

/* "" if it has none. */
static inline const char *symbol_table_name(const struct symbol_table *table, const Elf64_Sym *entry)
{
    return entry->st_name < table->names.left ? (const char *)table->names.at + entry->st_name : "";
}

/* The link-time address of a defined symbol of any kind, by a linear search; 0 if there is none. */
uint64_t symbol_address_in(const struct elf_file *file, const char *name);

/* The file of symbols that .gnu_debugdata holds, or NULL. */
struct elf_file *symbol_file_embedded_in(const struct elf_file *file);
