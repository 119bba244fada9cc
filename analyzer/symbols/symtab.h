/* A build's symbol tables, sorted once. */
#pragma once

#include "analyzer/symbols/disk_cache.h"
#include "base/vector.h"

struct symbol {
    uint64_t start, end;
    const char *name; /* mangled; in its file's memory */
    int rank;         /* among aliases, the lowest is the name that people know */
    bool may_be_twin; /* its name is not of the kind that libraries give their aliases */
    bool is_shared;   /* another such name has the same code */
};

typedef VECTOR(struct symbol) symbol_list;

/* Adds the functions of .symtab and .dynsym. */
void symtab_add(symbol_list *symbols, const struct elf_file *file);
/* Call once after the last add. */
void symtab_sort(symbol_list *symbols);
const struct symbol *symtab_find(const symbol_list *symbols, uint64_t address);

/* A sorted table of the binary's and the debug file's symbols, in the disk cache. */
bool symtab_load(symbol_list *symbols, const struct found_files *files, const struct disk_slot *disk);
void symtab_keep(const symbol_list *symbols, const struct found_files *files, const struct disk_slot *disk);

/* The link-time address of a defined symbol of any kind, by a linear search; 0 if there is none. */
uint64_t symtab_address_of(const struct elf_file *file, const char *name);

/* The symbol table that .gnu_debugdata holds (MiniDebugInfo), or NULL. */
struct elf_file *symtab_open_embedded(const struct elf_file *file);

/* Appends the mangled names that may be twins at a function's start, by a linear search. */
void symtab_twins_at(const struct elf_file *file, uint64_t start, text_list *names);
