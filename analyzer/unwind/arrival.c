#include "analyzer/unwind/arrival.h"

#include "analyzer/arch/thunks.h"

static struct cursor read_code(struct process *process, uint64_t address, uint8_t bytes[LONGEST_THUNK])
{
    return cursor_over(bytes, memory_read_some(process, address, bytes, LONGEST_THUNK));
}

static bool read_branch(struct process *process, uint64_t address, struct instruction *instruction)
{
    uint8_t own[LONGEST_THUNK], target[LONGEST_THUNK];
    if (!memory_instruction(process, address, instruction))
        return false;
    if (instruction->target)
        thunk_see_through(process->arch, read_code(process, address, own),
                          read_code(process, instruction->target, target), instruction);
    return true;
}

static bool goes_to(struct process *process, uint64_t address, const struct registers *registers,
                    uint64_t target)
{
    struct instruction instruction;
    uint64_t destination;
    return read_branch(process, address, &instruction) &&
           (instruction.kind == INSTRUCTION_CALL || instruction.kind == INSTRUCTION_JUMP) &&
           code_destination(process, &instruction, registers, &destination) && destination == target;
}

/* Whether the call itself went to the pc, or its stub did. */
static bool call_explains(struct process *process, const struct position *at, const struct call_site *site)
{
    struct registers before = at->registers;
    uint64_t slot;
    before.value[process->arch->sp] += call_pushes(process->arch);
    if (site->slot)
        return memory_word(process, site->slot, &slot) && slot == before.pc;
    /* The shortest reading of the bytes may be the true one. */
    struct instruction call;
    if (site->kind != SITE_CALL || !memory_instruction(process, site->address, &call))
        return false;
    uint64_t end = site->address + call.length;
    for (uint64_t start = site->address; start + process->arch->shortest_call <= end; start++)
        if (memory_instruction(process, start, &call) && start + call.length == end &&
            goes_to(process, start, &before, before.pc))
            return true;
    return false;
}

static uint64_t find_tail_jump(struct process *process, const struct position *at, uint64_t callee)
{
    uint64_t bias;
    const struct shape *shape = code_shape(process, callee, &bias);
    for (size_t i = 0; shape && i < MIN(shape->indirect_exits.count, MOST_EXITS); i++)
        if (goes_to(process, shape->indirect_exits.items[i].from + bias, &at->registers, at->registers.pc))
            return shape->indirect_exits.items[i].from + bias;
    return 0;
}

/* GCC calls a local leaf without aligning the stack. If the leaf's return slot is then destroyed, the return
 * address of a caller without a frame is on top of the stack, just as after a slip in that caller. */
static bool calls_without_a_frame(struct process *process, uint64_t function)
{
    uint64_t bias;
    const struct shape *shape = code_shape(process, function, &bias);
    for (size_t i = 0; shape && i < shape->calls.count; i++)
        if (shape->calls.items[i].height == 8)
            return true;
    return false;
}

/* A slipped function pops each register from the slot under its own, and returns to the first that it had
 * pushed. That is most often the frame pointer, so the chain resumes from the pc. */
static void resume_after_slip(struct process *process, const struct position *at, int bytes,
                              struct arrival *arrival)
{
    struct position resumed = arrival->caller, ignored;
    register_set(&resumed.registers, process->arch->fp, at->registers.pc);
    if (bytes < 0 && step_by_frame_pointer(process, &resumed, &ignored))
        arrival->caller = resumed;
    arrival->caller.trust = TRUST_RECONSTRUCTED;
    arrival->kind = ARRIVAL_RETURN;
    arrival->slip = (struct slip){bytes, arrival->callee, SLIP_RETURN_ADDRESS};
}

/* Takes the word in a slot for the return address, if it can be one. */
static bool take_caller(struct process *process, const struct position *at, uint64_t slot,
                        struct call_site *site, struct arrival *arrival)
{
    uint64_t word;
    if (!memory_word(process, slot, &word))
        return false;
    *site = code_call_before(process, word);
    if (!site_may_be_call(*site))
        return false;
    arrival->caller = position_above(process, at, word, slot + 8, TRUST_RECONSTRUCTED);
    arrival->callee = code_callee(process, site);
    return arrival->has_caller = true;
}

/* A call that the function made after it slipped left its return address 8 bytes too low. */
static bool left_slipped_residue(struct process *process, uint64_t sp)
{
    uint64_t word;
    for (uint64_t slot = sp - 16; sp - slot <= RED_ZONE && memory_word(process, slot, &word); slot -= 8)
        if (slot % 16 == 0 && code_call_before(process, word).kind == SITE_CALL &&
            slot + 8 + (uint64_t)code_height(process, word - 1) == sp)
            return true;
    return false;
}

/* How many words, from `slot` down, equal callee-saved registers in an order in which compilers push them. */
static size_t popped_run(struct process *process, const struct position *at, uint64_t slot)
{
    size_t longest = 0;
    for (size_t order = 0; order < COUNT_OF(process->arch->push_orders); order++) {
        const int *numbers = process->arch->push_orders[order];
        size_t run = 0, telling = 0;
        uint64_t word;
        for (size_t i = 0; i < MOST_PUSHES && memory_word(process, slot - 8 * run, &word); i++)
            if (word == at->registers.value[numbers[i]]) {
                run++;
                telling += word != 0;
            }
        longest = MAX(longest, telling >= 2 ? run : 0);
    }
    return longest;
}

/* An epilogue before a tail jump pops up to the return address. A slipped one stops a slot short of it. */
static bool popped_one_slot_low(struct process *process, const struct position *at)
{
    uint64_t sp = position_sp(process, at);
    size_t run = popped_run(process, at, sp - 16);
    return run >= 3 && run >= popped_run(process, at, sp - 8);
}

/* Each of these changes the arrival only if the stack bears that kind of slip out. */

static bool adopt_slip(struct process *process, const struct position *at, struct arrival *arrival)
{
    bool was_aligned = position_sp(process, at) % 16 == 8;
    struct arrival slipped = *arrival;
    resume_after_slip(process, at, -8, &slipped);
    int support = chain_support(process, &slipped.caller, 0);
    if (support == CHAIN_REFUTED || (!was_aligned && (support < CHAIN_LIKELY || !arrival->callee)))
        return false;
    if (arrival->callee && calls_without_a_frame(process, arrival->callee))
        return false;
    /* A stale zero under the stack pointer is too common to tell a return from a jump to NULL. */
    if (!at->registers.pc && !arrival->callee && !left_slipped_residue(process, position_sp(process, at)) &&
        !popped_one_slot_low(process, at))
        return false;
    *arrival = slipped;
    return true;
}

static void adopt_upward_slip(struct process *process, const struct position *at, struct arrival *arrival)
{
    struct arrival slipped = *arrival;
    struct call_site site;
    uint64_t sp = position_sp(process, at);
    if (sp % 16 != 8 || !take_caller(process, at, sp - 16, &site, &slipped) ||
        chain_support(process, &slipped.caller, 0) < CHAIN_LIKELY)
        return;
    resume_after_slip(process, at, 8, &slipped);
    *arrival = slipped;
}

/* A function that slipped and then left by a tail jump has its return address one slot down the stack. So has
 * one that jumps from a frame of one word, but that word is nearly always the frame pointer. */
static void adopt_slipped_jump(struct process *process, const struct position *at, struct arrival *arrival)
{
    struct arrival slipped = *arrival;
    struct call_site site;
    uint64_t sp = position_sp(process, at), bias;
    if (sp % 16 || at->registers.value[process->arch->fp] == sp ||
        !take_caller(process, at, sp + 8, &site, &slipped) ||
        chain_support(process, &slipped.caller, 0) != CHAIN_SOUND)
        return;
    if (code_shape(process, slipped.callee, &bias) && !code_makes_tail_calls(process, slipped.callee))
        return;
    *arrival = slipped;
    arrival->slip = (struct slip){-8, arrival->callee, SLIP_RETURN_ADDRESS};
}

/* `ret` pops its target, which leaves it just under the stack pointer, inside the red zone. A call, and a
 * tail jump too, leave a return address on top of the stack. After a slip, both are there. */
static void judge_by_stack(struct process *process, const struct position *at, struct arrival *arrival)
{
    uint64_t sp = position_sp(process, at), under, top;
    if (!memory_word(process, sp, &top))
        return;
    bool popped = memory_word(process, sp - 8, &under) && under == at->registers.pc;
    struct arrival called = *arrival;
    struct call_site site;
    if (take_caller(process, at, sp, &site, &called)) {
        bool direct = call_explains(process, at, &site);
        called.jump = direct ? 0 : find_tail_jump(process, at, called.callee);
        bool explained = direct || called.jump;
        if (popped && !explained && adopt_slip(process, at, &called)) {
            *arrival = called;
            return;
        }
        bool unexplained_return = popped && !explained && (sp % 16 == 0 || called.callee);
        if (!unexplained_return && (!popped || sp % 16 == 8 || direct)) {
            *arrival = called;
            arrival->kind = direct || site.kind == SITE_UNCHECKED ? ARRIVAL_CALL : ARRIVAL_JUMP;
            return;
        }
    }
    if (popped)
        adopt_upward_slip(process, at, arrival);
    else
        adopt_slipped_jump(process, at, arrival);
    arrival->kind = popped ? ARRIVAL_RETURN : ARRIVAL_JUMP;
}

static void judge_by_link_register(struct process *process, const struct position *at,
                                   struct arrival *arrival)
{
    uint64_t link = at->registers.value[process->arch->link], mask = process->core.code_mask;
    struct call_site site = code_call_before(process, link & mask);
    if ((link & mask) == (at->registers.pc & mask)) {
        arrival->kind = ARRIVAL_RETURN;
    } else if (site_may_be_call(site)) {
        arrival->kind = site.target ? ARRIVAL_JUMP : ARRIVAL_CALL;
        arrival->caller = position_above(process, at, link, position_sp(process, at), TRUST_RECONSTRUCTED);
        arrival->callee = code_callee(process, &site);
        arrival->has_caller = true;
    } else {
        arrival->kind = ARRIVAL_JUMP;
    }
}

static struct arrival refused_transfer(struct process *process, const struct position *at)
{
    struct instruction instruction;
    uint64_t target;
    if (!(at->registers.flags & process->arch->fault_flag) ||
        !memory_instruction(process, at->registers.pc, &instruction))
        return (struct arrival){ARRIVAL_NONE};
    int kind = instruction.kind == INSTRUCTION_RETURN ? ARRIVAL_RETURN
               : instruction.kind == INSTRUCTION_CALL ? ARRIVAL_CALL
               : instruction.kind == INSTRUCTION_JUMP ? ARRIVAL_JUMP
                                                      : ARRIVAL_NONE;
    if (!kind || !code_destination(process, &instruction, &at->registers, &target) ||
        !process->arch->is_noncanonical(target))
        return (struct arrival){ARRIVAL_NONE};
    return (struct arrival){kind, target};
}

static struct arrival completed_transfer(struct process *process, const struct position *at)
{
    struct arrival arrival = {ARRIVAL_UNKNOWN, at->registers.pc, .completed = true};
    arrival.caller = position_above(process, at, 0, position_sp(process, at), TRUST_RECONSTRUCTED);
    if (call_pushes(process->arch))
        judge_by_stack(process, at, &arrival);
    else
        judge_by_link_register(process, at, &arrival);
    return arrival;
}

static bool ends_retpoline(struct process *process, uint64_t pc)
{
    uint8_t bytes[LONGEST_THUNK];
    return thunk_ending_register(process->arch, read_code(process, pc - RETPOLINE_STORE_SIZE, bytes)) !=
           NO_REGISTER;
}

struct arrival arrival_of(struct process *process, const struct position *interrupted)
{
    if (interrupted->registers.after_trap)
        return (struct arrival){ARRIVAL_NONE};
    if (!memory_is_code(process, interrupted->registers.pc))
        return completed_transfer(process, interrupted);
    struct arrival refused = refused_transfer(process, interrupted);
    if (refused.kind != ARRIVAL_RETURN || !ends_retpoline(process, interrupted->registers.pc))
        return refused;
    /* That `ret` is the second half of a call or a jump, so judge it as if it had gone through. */
    struct position after = *interrupted;
    after.registers.pc = refused.target;
    after.registers.value[process->arch->sp] += 8;
    return completed_transfer(process, &after);
}
