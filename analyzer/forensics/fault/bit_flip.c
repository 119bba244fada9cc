/* A pointer that is one bit away from mapped memory.
 *
 * Few addresses have such a neighbour by a high bit. For a lower bit many do, so the corrected pointer also
 * needs a twin: a register or a word of the frame that points to the same place. */
#include "analyzer/forensics/crash.h"

/* An index of 32 bits that has wrapped below zero adds nearly 2^32 times the size of an element. */
enum { LOWEST_BIT = 20, LOWEST_HIGH_BIT = 32, HIGHEST_WRAPPED_BIT = 39, MOST_ELEMENTS_BELOW_ZERO = 16 };
enum { FRAME_WORDS = 64, RED_ZONE_WORDS = RED_ZONE / 8 };
/* A fault this near a mapping is an overrun, or a pointer into memory that was just unmapped. */
#define NEIGHBOURHOOD MIB
/* Pointers this near each other are taken to be into the same object, or into its neighbours. */
#define TWIN_REACH (4 * KIB)

/* The values that the faulting code had at hand. */
struct flip_search {
    struct crash *crash;
    uint64_t words[MOST_REGISTERS + RED_ZONE_WORDS + FRAME_WORDS];
    size_t count;
};

static void gather_words(struct flip_search *search)
{
    struct crash *crash = search->crash;
    for (int number = 0; number < crash->process->arch->register_count; number++)
        search->words[search->count++] = crash->registers.value[number];
    uint64_t lowest = crash_sp(crash) - RED_ZONE;
    for (size_t i = 0; i < RED_ZONE_WORDS + FRAME_WORDS; i++)
        if (memory_word(crash->process, lowest + 8 * i, &search->words[search->count]))
            search->count++;
}

static bool has_word_within(const struct flip_search *search, uint64_t lowest, uint64_t highest)
{
    for (size_t i = 0; i < search->count; i++)
        if (search->words[i] - lowest <= highest - lowest)
            return true;
    return false;
}

static bool is_near_a_mapping(const struct core *core, uint64_t address)
{
    const struct segment *segment = vector_floor(&core->segments, address + MIN(NEIGHBOURHOOD, ~address));
    return segment && (address < segment->end || address - segment->end < NEIGHBOURHOOD);
}

/* In a mapping nearly as large as the bit, any address has such a neighbour. */
static bool is_telling(struct process *process, uint64_t address, int bit)
{
    struct region region = memory_region(process, address);
    return bit >= LOWEST_HIGH_BIT && region.end - region.start <= ((uint64_t)1 << bit) / 64;
}

/* array[length - 1] with an unsigned length of 0 is the element before the array, plus one bit. The index may
 * be gone by now, so only the very pointer without that bit speaks for a flip, and only if neither the index
 * nor the array is at hand. */
static bool may_have_wrapped(const struct flip_search *search, uint64_t restored, int bit)
{
    uint64_t element = (uint64_t)1 << (bit - LOWEST_HIGH_BIT);
    if (has_word_within(search, restored + element, restored + element))
        return true;
    const struct registers *registers = &search->crash->registers;
    for (int number = 0; number < search->crash->process->arch->register_count; number++)
        if (UINT32_MAX - registers->value[number] < MOST_ELEMENTS_BELOW_ZERO)
            return true;
    return !has_word_within(search, restored, restored);
}

static bool is_flip(const struct flip_search *search, uint64_t value, uint64_t address, int bit)
{
    struct process *process = search->crash->process;
    uint64_t restored = value ^ (uint64_t)1 << bit, good = address + (restored - value);
    /* A small number is an index or an offset, with or without a high bit. */
    if (MIN(value, restored) < PAGE || !memory_allows(process, good, PF_R))
        return false;
    if (bit >= LOWEST_HIGH_BIT && bit <= HIGHEST_WRAPPED_BIT && value > restored &&
        may_have_wrapped(search, restored, bit))
        return false;
    if (is_telling(process, good, bit))
        return true;
    return memory_allows(process, restored, PF_R) &&
           has_word_within(search, restored - TWIN_REACH, restored + TWIN_REACH);
}

/* The bit of a register, whose value is part of `address`, that would make the address good; or 0. */
static int restoring_bit(const struct flip_search *search, uint64_t value, uint64_t address)
{
    for (int bit = 63; bit >= LOWEST_BIT; bit--)
        if (is_flip(search, value, address, bit))
            return bit;
    return 0;
}

static bool blame(const struct flip_search *search, int number, uint64_t address)
{
    struct crash *crash = search->crash;
    /* A register that points to mapped memory is right, and what was added to it is not. */
    if (number == NO_REGISTER || memory_allows(crash->process, crash->registers.value[number], 0))
        return false;
    int bit = restoring_bit(search, crash->registers.value[number], address);
    if (bit) {
        crash->record->features.flipped_bit = known(bit);
        crash->record->features.flipped_register = crash->process->arch->register_names[number];
    }
    return bit;
}

/* Without the instruction, the operand is any register near the fault or, if the CPU gave no address, any
 * that it would refuse. */
static void blame_any_register(const struct flip_search *search)
{
    const struct crash *crash = search->crash;
    const struct arch *arch = crash->process->arch;
    struct maybe fault = crash->record->fault_address;
    for (int number = 0; number < arch->register_count; number++) {
        uint64_t value = crash->registers.value[number];
        uint64_t address = fault.known ? (uint64_t)fault.value : value;
        bool is_operand = fault.known ? address - value + PAGE < 2 * PAGE : arch->is_noncanonical(value);
        if (is_operand && blame(search, number, address))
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
    struct flip_search search = {crash};
    gather_words(&search);
    if (crash->walk.arrival.kind) {
        int bit = restoring_bit(&search, address, address);
        if (bit && memory_is_code(crash->process, address ^ (uint64_t)1 << bit))
            features->flipped_bit = known(bit);
    } else if (!crash->operand) {
        if (!crash->has_instruction || !crash->instruction.memory_complete)
            blame_any_register(&search);
    } else if (!blame(&search, crash->operand->base, address) && crash->operand->scale == 1) {
        blame(&search, crash->operand->index, address);
    }
}
