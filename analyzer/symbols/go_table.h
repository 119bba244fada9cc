/* The function and line table that Go's runtime needs, and that stripping therefore leaves in a binary.
 * This reads the layout of Go 1.18 and later. */
#pragma once

#include "analyzer/symbols/elf_file.h"

struct go_place {
    uint64_t start, end;
    const char *function, *file; /* in the binary's memory */
    int line;
    int64_t frame_size; /* under the return address; -1 if unknown */
};

/* A failed cursor unless the binary is Go's. */
struct cursor go_table_of(const struct elf_file *binary);
/* `text` is the address of the binary's .text section. */
bool go_table_find(struct cursor table, uint64_t text, uint64_t address, struct go_place *place);
