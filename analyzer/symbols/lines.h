/* From an address to functions, files and lines, through DWARF. */
#pragma once

#include "analyzer/symbols/elf_file.h"
#include "base/arena.h"

#include <elfutils/libdw.h>

enum { MOST_INLINE_DEPTH = 64 };

struct source_place {
    const char *function, *file; /* either may be NULL */
    int line;                    /* or 0 */
};

struct lines;

/* `shared` is the file that dwz moved common entries to, or NULL. Both must outlive the result. */
struct lines *lines_open(struct elf_file *file, struct elf_file *shared, bool opens_split_units);
void lines_close(struct lines *lines);

/* The rules of .debug_frame, or NULL. */
Dwarf_CFI *lines_cfi(struct lines *lines);

/* Fills `places` with the inlined calls at an address, innermost first, and last the function that they lie
 * in. Returns their number. Sets `lacks_split_unit` if a .dwo file would have told more. */
size_t lines_find(struct lines *lines, uint64_t address, struct arena *arena,
                  struct source_place places[MOST_INLINE_DEPTH], bool *lacks_split_unit);
