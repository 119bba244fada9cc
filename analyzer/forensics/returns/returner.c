/* Names the function that has just returned, from what it left in the red zone. */
#include "analyzer/forensics/crash.h"

/* An epilogue has just loaded the callee-saved registers from the function's frame, so they still match it. A
 * function that ran earlier at the same depth saved other registers there, or in another order. */
static bool saved_registers_match(struct crash *crash, uint64_t pc, uint64_t cfa)
{
    const struct unwind_rule *rule = code_rule(crash->process, pc);
    for (size_t i = 0; rule && i < rule->saved_count; i++) {
        const struct saved_register *saved = &rule->saved[i];
        uint64_t word;
        if (!saved->location.count && memory_word(crash->process, cfa + (uint64_t)saved->offset, &word) &&
            word != crash->registers.value[saved->number])
            return false;
    }
    return true;
}

/* Whether the code from `start` can call a leaf with a frame before it calls anything that calls on. Such a
 * leaf leaves no return address, and covers none of those that the function before it left. */
static bool leads_to_a_leaf(struct process *process, uint64_t start)
{
    enum { MOST_INSTRUCTIONS = 256, MOST_BRANCHES = 32 };
    uint64_t pending[MOST_BRANCHES] = {start}, function = code_function_start(process, start), bias;
    size_t added = 1, budget = MOST_INSTRUCTIONS;
    struct instruction next;
    for (size_t taken = 0; taken < added; taken++)
        for (uint64_t at = pending[taken]; budget && memory_instruction(process, at, &next);
             at += next.length) {
            budget--;
            if (next.kind == INSTRUCTION_CALL) {
                const struct shape *callee = next.target ? code_shape(process, next.target, &bias) : NULL;
                if (!callee || callee->calls.count || callee->exits.count || callee->indirect_exits.count)
                    break;
                if (callee->levels.count > 1)
                    return true;
            } else if (next.target && added < MOST_BRANCHES &&
                       code_function_start(process, next.target) == function) {
                pending[added++] = next.target;
            }
            if (next.kind == INSTRUCTION_JUMP || next.kind == INSTRUCTION_RETURN ||
                next.kind == INSTRUCTION_TRAP)
                break;
        }
    return false;
}

/* Whether the caller's last call can have led to the function, and none that follows it could pass for it. */
static bool caller_reaches(struct crash *crash, uint64_t pc)
{
    struct process *process = crash->process;
    const struct walked_frame *caller = crash->walk.frames.count ? crash->walk.frames.items : NULL;
    if (!caller || !caller->pc || caller->trust != TRUST_RECONSTRUCTED)
        return true;
    if (!caller->function_only) {
        struct call_site site = code_call_before(process, caller->pc);
        return code_call_fits(process, &site, pc) != FIT_NO;
    }
    uint64_t bias;
    const struct shape *shape = code_shape(process, caller->pc, &bias);
    bool reaches = !shape || !shape->is_complete;
    for (size_t i = 0; shape && i < shape->calls.count; i++) {
        struct call_site site = code_call_before(process, shape->calls.items[i].returns_to + bias);
        enum fit fit = code_call_fits(process, &site, pc);
        if (fit == FIT_YES && leads_to_a_leaf(process, shape->calls.items[i].returns_to + bias))
            return false;
        reaches |= fit != FIT_NO;
    }
    return reaches;
}

/* A return address is the function's own if its frame, at that call, reached exactly up to the CFA. */
static bool left_by_returner(struct crash *crash, uint64_t slot, uint64_t pc, uint64_t cfa)
{
    int64_t height = code_height(crash->process, pc), slipped = crash->walk.arrival.slip.bytes;
    uint64_t implied = slot + 8 + (uint64_t)height;
    /* A frame that alloca has grown may reach any distance, so only the saved registers speak for it. */
    const struct unwind_rule *rule = height || slipped ? NULL : code_rule(crash->process, pc);
    if (height ? implied != cfa && implied != cfa + (uint64_t)slipped
               : !rule || rule->cfa_register != crash->process->arch->fp)
        return false;
    return (slipped || saved_registers_match(crash, pc, cfa)) && caller_reaches(crash, pc);
}

/* An address in the one function that fits, or 0. */
static uint64_t find_residue(struct crash *crash)
{
    struct process *process = crash->process;
    uint64_t sp = crash_sp(crash), cfa = sp - (uint64_t)(int64_t)crash->walk.arrival.slip.bytes, found = 0,
             word;
    for (uint64_t slot = sp - 16; sp - slot <= RED_ZONE && memory_word(process, slot, &word); slot -= 8) {
        if (code_call_before(process, word).kind != SITE_CALL ||
            !left_by_returner(crash, slot, word - 1, cfa))
            continue;
        if (found && code_function_start(process, found) != code_function_start(process, word - 1))
            return 0;
        found = word - 1;
    }
    return found;
}

/* The target of the caller's call, unless that may have passed its frame on by a tail call. */
static uint64_t find_callee(struct crash *crash)
{
    struct process *process = crash->process;
    const struct walked_frame *caller = crash->walk.frames.count ? crash->walk.frames.items : NULL;
    if (!caller || caller->function_only || caller->trust != TRUST_RECONSTRUCTED)
        return 0;
    struct call_site site = code_call_before(process, caller->pc);
    uint64_t callee = code_callee(process, &site);
    return callee && !code_makes_tail_calls(process, callee) ? callee : 0;
}

void crash_name_returner(struct crash *crash)
{
    struct arrival *arrival = &crash->walk.arrival;
    /* While an exception is resumed, the red zone holds what the frames that it left had called. */
    if (arrival->kind != ARRIVAL_RETURN || !arrival->completed || !crash->record->features.arrival ||
        crash->record->features.unwinding.value)
        return;
    uint64_t function = find_callee(crash);
    if (!function)
        function = find_residue(crash);
    if (function)
        crash->record->returned_from = crash_function_name(crash, function);
    if (arrival->slip.bytes)
        crash->walk.slip.pc = function;
}
