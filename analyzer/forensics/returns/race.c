/* The signal race in GNU libunwind's _Ux86_64_setcontext. It loads %rsp and then reads %rip from a context
 * that now lies under the red zone, where a signal's frame may overwrite it. */
#include "analyzer/forensics/crash.h"

#include "analyzer/arch/x86_64.h"

enum { CONTEXT_RDI = 0x68, CONTEXT_RCX = 0x98, CONTEXT_RIP = 0xa8 };

struct dwarf_cursor {
    uint64_t context; /* its low bit is a flag */
    uint64_t address_space, sp, landing_pad, arguments_size, rax, rdx;
};

static bool holds(struct crash *crash, uint64_t address, uint64_t expected)
{
    uint64_t word;
    return memory_word(crash->process, address, &word) && word == expected;
}

/* The window is one instruction wide: the next one reads %rip from the context. */
static bool is_in_window(struct crash *crash, uint64_t pc)
{
    struct instruction next;
    if (!memory_instruction(crash->process, pc, &next))
        return memory_is_code(crash->process, pc);
    return next.memory_count && next.memory->base == RDI && next.memory->displacement == CONTEXT_RIP;
}

/* The signal's frame, still lying under the stack pointer. Returns the pc that it interrupted, or 0. */
static uint64_t find_stale_frame(struct crash *crash, uint64_t sp)
{
    struct region range = {sp - SIGNAL_FRAME_REACH, sp};
    for (struct signal_frame frame; signal_frame_find(crash->process, range, &frame);
         range.start = frame.address + 1) {
        const uint64_t *saved = frame.registers.value;
        if (saved[RSP] == sp && saved[RDI] < sp && saved[RAX] == crash->registers.value[RAX] &&
            holds(crash, saved[RDI] + CONTEXT_RIP, crash->walk.arrival.target) &&
            is_in_window(crash, frame.registers.pc))
            return frame.registers.pc;
    }
    return 0;
}

/* libunwind's cursor says where the thread should have gone, and its context replays where it went. */
static bool replays(struct crash *crash, uint64_t sp)
{
    const uint64_t *registers = crash->registers.value;
    uint64_t target = crash->walk.arrival.target;
    for (uint64_t at = sp - sizeof(struct dwarf_cursor); sp - at < SIGNAL_FRAME_REACH; at -= 8) {
        struct dwarf_cursor cursor;
        if (!memory_read(crash->process, at, &cursor, sizeof cursor))
            break;
        uint64_t context = cursor.context & ~(uint64_t)1;
        if (cursor.sp == sp && cursor.rax == registers[RAX] && cursor.rdx == registers[RDX] &&
            sp - context < SIGNAL_FRAME_REACH && memory_is_code(crash->process, cursor.landing_pad) &&
            holds(crash, context + CONTEXT_RIP, target) &&
            holds(crash, context + CONTEXT_RCX, registers[RCX]) &&
            holds(crash, context + CONTEXT_RDI, registers[RDI]))
            return true;
    }
    return false;
}

void crash_find_race(struct crash *crash)
{
    struct record *record = crash->record;
    const struct arrival *arrival = &crash->walk.arrival;
    if (!crash->process->arch->has_unwinder_race || arrival->kind != ARRIVAL_RETURN ||
        !record->features.unwinding.value)
        return;
    uint64_t sp = crash_sp(crash) + (arrival->completed ? 0 : 8), window = find_stale_frame(crash, sp);
    record->features.race_proof = known(window != 0);
    if (!window)
        record->features.race_replay = known(replays(crash, sp));
    else if (arrival->completed)
        record->returned_from = crash_function_name(crash, window);
}
