/* A build's symbol tables. A large program has a million symbols and a core needs a few dozen, so they stay
 * in their files, unsorted, and an index only says which of them start in each stretch of the code. */
#pragma once

#include "analyzer/symbols/disk_cache.h"
#include "base/vector.h"

struct symbol {
    uint64_t start, end;
    const char *name; /* mangled; in its file's memory */
    bool is_shared;   /* another name, not of the kind that libraries give their aliases, has the same code */
};

/* The functions of .symtab and .dynsym, and without a debug file those of .gnu_debugdata (MiniDebugInfo).
 * The files must outlive it. */
struct symtab;
struct symtab *symtab_open(const struct found_files *files, const struct disk_slot *disk);
void symtab_close(struct symtab *symtab);
/* The memory that it holds; 0 for NULL. */
uint64_t symtab_weight(const struct symtab *symtab);

/* The function around an address, under the name that people know among its aliases; zeros if there is none.
 */
struct symbol symtab_find(const struct symtab *symtab, uint64_t address);
/* Appends the mangled names that may be twins at a function's start. */
void symtab_twins_at(const struct symtab *symtab, uint64_t start, text_list *names);
