/* From an address to functions, files and lines, through DWARF. */
#pragma once

#include "analyzer/symbols/disk_cache.h"
#include "analyzer/symbols/split_unit.h"
#include "base/arena.h"

#include <elfutils/libdw.h>

enum { MOST_INLINE_DEPTH = 64 };

struct source_place {
    const char *function, *file; /* either may be NULL */
    int line;                    /* or 0 */
};

struct lines;

/* `shared` is the file that dwz moved common entries to, or NULL. The arguments must outlive the result. */
struct lines *lines_open(struct elf_file *file, struct elf_file *shared, struct split_units *split_units,
                         const struct disk_slot *disk);
void lines_close(struct lines *lines);
/* The bytes that its compressed sections have become. */
uint64_t lines_unpacked_size(const struct lines *lines);

/* The rules of .debug_frame, or NULL. */
Dwarf_CFI *lines_cfi(struct lines *lines);

/* Fills `places` with the inlined calls at an address, innermost first, and last the function that they lie
 * in. Returns their number. Sets `lacks_split_unit` if a .dwo file would have told more. */
size_t lines_find(struct lines *lines, uint64_t address, struct arena *arena,
                  struct source_place places[MOST_INLINE_DEPTH], bool *lacks_split_unit);
/* The entry of the real function at an address. `lines` may be NULL. */
bool lines_function(struct lines *lines, uint64_t address, Dwarf_Die *function);
/* That entry, and then those of the calls that are inlined there, outermost first. Returns their number. */
size_t lines_scopes(struct lines *lines, uint64_t address, Dwarf_Die scopes[MOST_INLINE_DEPTH]);
/* The name of the function that the source calls where a call returns to an address; or NULL. */
const char *lines_callee(struct lines *lines, uint64_t returns_to, struct arena *arena);
/* The name that the debug info gives the real function at an address; or NULL. */
const char *lines_function_name(struct lines *lines, uint64_t address, struct arena *arena);
/* Whether the line table describes the code that ends at an address more than once, as it may after folding.
 */
bool lines_overlap(struct lines *lines, uint64_t end);
