/* A build's call frame information: how to get from a frame's registers to its caller's. */
#pragma once

#include "analyzer/arch/arch.h"
#include "analyzer/symbols/elf_file.h"
#include "base/arena.h"

#include <elfutils/libdw.h>

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

struct saved_register {
    int number;
    int64_t offset;             /* it is stored at the CFA plus this, ... */
    struct expression location; /* ... unless this has operations */
};

struct unwind_rule {
    int cfa_register; /* NO_REGISTER: evaluate `cfa` */
    int64_t cfa_offset;
    struct expression cfa;
    enum { RETURN_NOWHERE, RETURN_IN_REGISTER, RETURN_SAVED } returns;
    struct saved_register return_address;
    struct saved_register *saved; /* the callee-saved registers that this frame has moved */
    size_t saved_count;
    bool is_signal_frame;
};

/* The rule at a link-time address, or NULL. */
const struct unwind_rule *cfi_rule(Dwarf_CFI *cfi, const struct arch *arch, uint64_t address,
                                   struct arena *arena);

/* The search table of .eh_frame_hdr: the start of each function that has a rule. */
struct function_table {
    uint64_t header, address; /* link-time, of the section and of its entries */
    const uint8_t *entries;
    size_t count;
};
struct function_table function_table_of(const struct elf_file *binary);
/* The last function that starts at or before `address`, and where the next one starts. */
bool function_table_find(const struct function_table *table, uint64_t address, uint64_t *start,
                         uint64_t *next);
