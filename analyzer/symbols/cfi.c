#include "analyzer/symbols/cfi.h"

#include <dwarf.h>

/* libdw's operations may point into the frame, which is about to be freed. */
static struct expression keep(const Dwarf_Op *operations, size_t count, struct arena *arena)
{
    Dwarf_Op *copy = arena_allocate(arena, count, sizeof *copy);
    return (struct expression){memcpy(copy, operations, count * sizeof *copy), count};
}

enum whereabouts { UNDEFINED, UNCHANGED, MOVED };

static enum whereabouts locate(Dwarf_Frame *frame, int number, struct arena *arena,
                               struct saved_register *saved)
{
    Dwarf_Op scratch[3], *operations;
    size_t count;
    *saved = (struct saved_register){.number = number};
    if (dwarf_frame_register(frame, number, scratch, &operations, &count))
        return UNDEFINED;
    if (!count)
        return operations ? UNDEFINED : UNCHANGED;
    bool from_cfa = operations[0].atom == DW_OP_call_frame_cfa;
    if (from_cfa && count == 2 && operations[1].atom == DW_OP_plus_uconst)
        saved->offset = (int64_t)operations[1].number;
    else if (!from_cfa || count > 1)
        saved->location = keep(operations, count, arena);
    return MOVED;
}

static bool is_the_cfa(const struct expression *location)
{
    return location->count == 2 && location->operations[0].atom == DW_OP_call_frame_cfa &&
           location->operations[1].atom == DW_OP_stack_value;
}

/* libdw's defaults for unmentioned registers are wrong on x86-64, so the ABI's set decides which survive. */
static void read_saved(Dwarf_Frame *frame, const struct arch *arch, struct arena *arena,
                       struct unwind_rule *rule)
{
    struct saved_register saved[MOST_REGISTERS];
    for (int number = 0; number < arch->register_count; number++) {
        struct saved_register *next = &saved[rule->saved_count];
        if ((arch->callee_saved >> number & 1 || number == arch->sp) &&
            locate(frame, number, arena, next) == MOVED &&
            !(number == arch->sp && is_the_cfa(&next->location)))
            rule->saved_count++;
    }
    rule->saved = arena_allocate(arena, rule->saved_count, sizeof *saved);
    memcpy(rule->saved, saved, rule->saved_count * sizeof *saved);
}

const struct unwind_rule *cfi_rule(Dwarf_CFI *cfi, const struct arch *arch, uint64_t address,
                                   struct arena *arena)
{
    GUARD(free) Dwarf_Frame *frame = NULL;
    Dwarf_Op *cfa;
    size_t count;
    bool is_signal_frame;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) || dwarf_frame_cfa(frame, &cfa, &count) || !count)
        return NULL;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    if (return_column < 0)
        return NULL;

    struct unwind_rule *rule = arena_allocate(arena, 1, sizeof *rule);
    rule->is_signal_frame = is_signal_frame;
    if (count == 1 && cfa->atom == DW_OP_bregx && cfa->number < MOST_REGISTERS) {
        rule->cfa_register = (int)cfa->number;
        rule->cfa_offset = (int64_t)cfa->number2;
    } else {
        rule->cfa_register = NO_REGISTER;
        rule->cfa = keep(cfa, count, arena);
    }
    enum whereabouts found = locate(frame, return_column, arena, &rule->return_address);
    rule->returns = found == MOVED ? RETURN_SAVED : found == UNCHANGED ? RETURN_IN_REGISTER : RETURN_NOWHERE;
    read_saved(frame, arch, arena, rule);
    return rule;
}

struct function_table function_table_of(const struct elf_file *binary)
{
    /* Version 1, with the encodings that every linker uses. */
    static const uint8_t USUAL[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const Elf64_Phdr *segment = elf_file_segment(binary, PT_GNU_EH_FRAME);
    if (!segment)
        return (struct function_table){0};
    struct cursor bytes = elf_file_at(binary, segment->p_vaddr, 0);
    const void *encodings = cursor_take(&bytes, sizeof USUAL);
    cursor_take(&bytes, 4);
    size_t count = cursor_integer(&bytes, 4);
    const uint8_t *entries = cursor_take(&bytes, 8 * count);
    if (!encodings || !entries || memcmp(encodings, USUAL, sizeof USUAL))
        return (struct function_table){0};
    return (struct function_table){segment->p_vaddr, segment->p_vaddr + 12, entries, count};
}

static uint64_t start_of(const struct function_table *table, size_t index)
{
    int32_t offset;
    memcpy(&offset, table->entries + 8 * index, sizeof offset);
    return table->header + (uint64_t)(int64_t)offset;
}

bool function_table_find(const struct function_table *table, uint64_t address, uint64_t *start,
                         uint64_t *next)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return false;
    *start = start_of(table, low - 1);
    *next = low < table->count ? start_of(table, low) : UINT64_MAX;
    return true;
}
