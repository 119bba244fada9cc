/* A pointer that is one high bit away from mapped memory. */
#include "analyzer/forensics/crash.h"

enum { LOWEST_HIGH_BIT = 32 };
/* A fault this near a mapping is an overrun, or a pointer into memory that was just unmapped. */
#define NEIGHBOURHOOD MIB

static bool is_near_a_mapping(const struct core *core, uint64_t address)
{
    const struct segment *segment = vector_floor(&core->segments, address + MIN(NEIGHBOURHOOD, ~address));
    return segment && (address < segment->end || address - segment->end < NEIGHBOURHOOD);
}

/* In a mapping nearly as large as the bit, any address has such a neighbour. */
static bool is_telling(struct process *process, uint64_t address, int bit)
{
    if (!memory_allows(process, address, PF_R))
        return false;
    struct region region = memory_region(process, address);
    return region.end - region.start <= ((uint64_t)1 << bit) / 64;
}

/* The bit of a register, whose value is part of `address`, that would make the address good. */
static int restoring_bit(struct process *process, uint64_t value, uint64_t address)
{
    for (int bit = 63; bit >= LOWEST_HIGH_BIT; bit--) {
        uint64_t restored = value ^ (uint64_t)1 << bit;
        /* A small number is an index or an offset, with or without a high bit. */
        if (MIN(value, restored) >= PAGE && is_telling(process, address + (restored - value), bit))
            return bit;
    }
    return 0;
}

static bool blame(struct crash *crash, int number, uint64_t address)
{
    if (number == NO_REGISTER)
        return false;
    uint64_t value = crash->registers.value[number];
    int bit = restoring_bit(crash->process, value, address);
    if (bit) {
        crash->record->features.flipped_bit = known(bit);
        crash->record->features.flipped_register = crash->process->arch->register_names[number];
    }
    return bit;
}

/* Without the instruction, the operand is any register near the fault or, if the CPU gave no address, any
 * that it would refuse. */
static void blame_any_register(struct crash *crash)
{
    const struct arch *arch = crash->process->arch;
    struct maybe fault = crash->record->fault_address;
    for (int number = 0; number < arch->register_count; number++) {
        uint64_t value = crash->registers.value[number],
                 address = fault.known ? (uint64_t)fault.value : value;
        if ((fault.known ? address - value + PAGE < 2 * PAGE : arch->is_noncanonical(value)) &&
            blame(crash, number, address))
            return;
    }
}

void crash_find_bit_flip(struct crash *crash)
{
    struct features *features = &crash->record->features;
    struct maybe fault = crash->record->fault_address;
    uint64_t address = (uint64_t)fault.value;
    if (!features->stack_exhausted.known || features->stack_exhausted.value || features->near_null.value ||
        (fault.known && is_near_a_mapping(&crash->process->core, address)))
        return;
    if (crash->walk.arrival.kind) {
        int bit = restoring_bit(crash->process, address, address);
        if (bit && memory_is_code(crash->process, address ^ (uint64_t)1 << bit))
            features->flipped_bit = known(bit);
    } else if (!crash->operand) {
        if (!crash->has_instruction || !crash->instruction.memory_complete)
            blame_any_register(crash);
    } else if (!blame(crash, crash->operand->base, address) && crash->operand->scale == 1) {
        blame(crash, crash->operand->index, address);
    }
}
