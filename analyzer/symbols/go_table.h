/* The function and line table that Go's runtime needs, and that stripping therefore leaves in a binary.
 * This reads the layout of Go 1.18 and later. */
#pragma once

#include "analyzer/symbols/elf_file.h"

struct go_table {
    struct cursor bytes;         /* failed unless the binary is Go's */
    struct cursor function_data; /* holds the trees of inlined calls; failed if it was not found */
    uint64_t text;               /* the address that the table counts from, unless its header has one */
};

struct go_place {
    uint64_t start, end;
    const char *function, *file; /* in the binary's memory */
    int line;
    int64_t frame_size; /* under the return address; -1 if unknown */
    /* If the code at the address was inlined: from which function, and an address on the line of the call. */
    const char *inlined;
    uint64_t call;
};

struct go_table go_table_of(const struct elf_file *binary);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_place *place);
