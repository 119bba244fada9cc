#include "analyzer/unwind/walk.h"

#include "analyzer/process/signal_frame.h"
#include "analyzer/runtimes/runtimes.h"
#include "analyzer/unwind/missing_code.h"
#include "analyzer/unwind/recursion.h"
#include "analyzer/unwind/search.h"

/* Searches cost far more than steps, so a hostile stack must not ask for a million. */
enum { MOST_SEARCHES = 1 << 16, ENTRY_CODE_SIZE = 64, MOST_KEPT_REGISTERS = 512 };

struct walker {
    struct process *process;
    struct walk *walk;
    struct position at;
    bool is_context;             /* `at` has all the registers, of the thread or from a signal frame */
    bool has_leapt, has_crossed; /* or has tried to */
    bool has_guessed; /* since the last context, so that saved registers may have been passed over */
    size_t searches;
    uint64_t first_sp, expected_to;
};

static void add_frame(struct walker *walker, const struct position *position)
{
    *vector_add(&walker->walk->frames) = (struct walked_frame){
        .pc = position->registers.pc,
        .sp = position->sp_is_exact ? position_sp(walker->process, position) : 0,
        .trust = position->trust,
        .interrupted = position->interrupted,
    };
}

static void keep_registers(struct walker *walker)
{
    struct walk *walk = walker->walk;
    const struct position *at = &walker->at;
    if (walk->registers.count == MOST_KEPT_REGISTERS || !at->sp_is_exact || at->trust == TRUST_SCAN)
        return;
    struct registers *kept = vector_add(&walk->registers);
    *kept = at->registers;
    if (walker->has_guessed)
        kept->known &= 1U << walker->process->arch->sp |
                       (at->trust == TRUST_FRAME_POINTER ? 1U << walker->process->arch->fp : 0);
    walk->frames.items[walk->frames.count - 1].registers = (uint16_t)walk->registers.count;
}

static void note_slip(struct walker *walker, struct slip slip)
{
    if (!walker->walk->slip.bytes)
        walker->walk->slip = slip;
}

static bool finish(struct walker *walker, enum chain_end end)
{
    walker->walk->end = end;
    return false;
}

static bool give_up(struct walker *walker, const struct position *at)
{
    uint64_t sp = position_sp(walker->process, at), word;
    bool cut_off = memory_allows(walker->process, sp, PF_W) && !memory_word(walker->process, sp, &word);
    return finish(walker, cut_off ? CHAIN_NOT_IN_CORE : CHAIN_BROKEN);
}

static void enter_context(struct walker *walker, const struct registers *registers)
{
    walker->at = (struct position){*registers, .interrupted = !registers->after_trap, .sp_is_exact = true,
                                   .trust = TRUST_CONTEXT};
    walker->is_context = true;
    walker->has_guessed = false;
    uint64_t sp = position_sp(walker->process, &walker->at);
    walker->first_sp = walker->expected_to = sp;
    if (walker->walk->signals.count)
        core_expect(&walker->process->core, sp - SIGNAL_FRAME_REACH, SIGNAL_FRAME_REACH + SEARCH_REACH);
}

/* While pages are on their way, a search would only ask for more that the walk will not need. */
static bool may_search(struct walker *walker)
{
    return walker->searches++ < MOST_SEARCHES && !image_incomplete(walker->process->core.image);
}

static bool recover(struct walker *walker, const struct position *lost, uint64_t callee)
{
    struct lost_frame found;
    walker->has_guessed = true;
    if (!may_search(walker) || !search_lost_frame(walker->process, lost, callee, &found))
        return give_up(walker, lost);
    if (found.slipped)
        note_slip(walker, (struct slip){-8, found.function, SLIP_FRAME_SIZE});
    if (found.returns_to && !found.slipped) {
        struct position frame = *lost;
        frame.registers.pc = found.returns_to;
        frame.interrupted = false;
        frame.trust = TRUST_RECONSTRUCTED;
        add_frame(walker, &frame);
    } else {
        *vector_add(&walker->walk->frames) =
            (struct walked_frame){found.function, .trust = TRUST_RECONSTRUCTED, .function_only = true};
    }
    walker->at = found.caller;
    return true;
}

/* `jump` is where it left, or 0 if that is unknown. */
static void add_departed(struct walker *walker, uint64_t function, uint64_t jump)
{
    *vector_add(&walker->walk->frames) =
        (struct walked_frame){jump ? jump : function, .trust = TRUST_RECONSTRUCTED, .interrupted = true,
                              .has_left = true, .function_only = !jump};
}

/* A function that ended in a tail call has no frame left, but its caller's call still names it. */
static void add_tail_caller(struct walker *walker, uint64_t callee, const struct position *caller)
{
    struct process *process = walker->process;
    struct call_site site = code_call_before(process, caller->registers.pc);
    uint64_t entry = site.target ? code_callee(process, &site) : 0, bias, jump = 0;
    uint64_t start = entry ? code_function_start(process, callee) : 0;
    if (!start || start == code_function_start(process, entry))
        return;
    /* A jump to its own cold part is no call, and only the names tell the two apart. */
    const char *name = code_name(process, entry), *callee_name = code_name(process, callee);
    const struct shape *shape =
        name && callee_name && strcmp(name, callee_name) ? code_shape(process, entry, &bias) : NULL;
    size_t ways = 0;
    for (size_t i = 0; shape && i < MIN(shape->exits.count, MOST_EXITS); i++)
        if (code_leads_to(process, shape->exits.items[i].to + bias, callee) == FIT_YES) {
            jump = shape->exits.items[i].from + bias;
            ways++;
        }
    if (ways)
        add_departed(walker, entry, ways == 1 ? jump : 0);
}

/* Of the frames in missing code, the one that known code called can be named. A debug file may have named it
 * already. */
static void add_missing_callee(struct walker *walker, uint64_t last_pc, const struct position *caller)
{
    const char *name;
    uint64_t entry =
        caller->trust == TRUST_SCAN ? 0 : missing_callee(walker->process, caller->registers.pc, &name);
    if (!entry || !name || (last_pc - entry < USUAL_FUNCTION_SIZE && code_name(walker->process, last_pc)))
        return;
    add_departed(walker, entry, 0);
    walker->walk->frames.items[walker->walk->frames.count - 1].imported_name = name;
}

/* Each of these moves `at` outwards and returns true, or ends the walk. */

static bool leave_bad_address(struct walker *walker, const struct arrival *arrival)
{
    note_slip(walker, arrival->slip);
    if (!arrival->has_caller)
        return recover(walker, &arrival->caller, 0);
    if (arrival->kind == ARRIVAL_JUMP && arrival->callee)
        add_departed(walker, arrival->callee, arrival->jump);
    walker->at = arrival->caller;
    return true;
}

static bool is_root(struct walker *walker)
{
    struct process *process = walker->process;
    uint64_t pc = position_pc(&walker->at), fp;
    /* The loader's entry code calls the libraries' constructors. */
    bool in_entry_code = pc - core_auxv(&process->core, AT_ENTRY) < ENTRY_CODE_SIZE ||
                         (process->loader && pc - process->loader->entry < 2 * ENTRY_CODE_SIZE);
    if (in_entry_code && !walker->at.interrupted)
        return true;
    /* The ABI marks the first frame with a frame pointer of zero. */
    return walker->at.trust == TRUST_FRAME_POINTER &&
           register_get(&walker->at.registers, process->arch->fp, &fp) && !fp &&
           memory_stack(process, position_sp(process, &walker->at)).end - position_sp(process, &walker->at) <
               2 * PAGE &&
           !code_rule(process, pc);
}

static bool leave_frame(struct walker *walker)
{
    struct process *process = walker->process;
    struct position frame = walker->at, caller;
    struct slip slip = {0};
    if (frame.interrupted && frame.trust != TRUST_CONTEXT && code_starts_context(process, frame.registers.pc))
        return finish(walker, CHAIN_ROOT);
    enum step_result result = runtimes_step(process, &frame, &caller);
    if (result == STEP_TAKEN) {
        walker->at = caller;
        walker->first_sp = walker->expected_to = position_sp(process, &caller);
        return true;
    }
    switch (result == STEP_NO_RULE ? step_by_rule(process, &frame, &caller, &slip) : result) {
    case STEP_TAKEN:
        note_slip(walker, slip);
        add_tail_caller(walker, position_pc(&frame), &caller);
        break;
    case STEP_ROOT:
        return finish(walker, CHAIN_ROOT);
    case STEP_UNKNOWN:
        return finish(walker, CHAIN_NOT_IN_CORE);
    case STEP_DAMAGED:
        if (is_root(walker))
            return finish(walker, CHAIN_ROOT);
        walker->walk->return_slot_damaged = true;
        return recover(walker, &caller, position_pc(&frame));
    case STEP_NO_RULE:
        if (is_root(walker))
            return finish(walker, CHAIN_ROOT);
        if (!may_search(walker) || !search_caller(process, &frame, &caller))
            return give_up(walker, &frame);
        add_missing_callee(walker, position_pc(&frame), &caller);
        break;
    }
    /* Only a frame with its return address in a register can be empty; a switch of stacks is allowed. */
    uint64_t from = position_sp(process, &frame), to = position_sp(process, &caller);
    if (to == from ? !frame.interrupted : to < from && region_has(memory_stack(process, to), from))
        return finish(walker, CHAIN_BROKEN);
    walker->has_guessed |= caller.trust != TRUST_CFI;
    walker->at = caller;
    return true;
}

/* A long stack is asked for in growing pieces, so that it takes few round trips. */
static void expect_more_stack(struct walker *walker)
{
    uint64_t sp = position_sp(walker->process, &walker->at), walked = sp - walker->first_sp;
    if (image_incomplete(walker->process->core.image) || sp < walker->expected_to || walked < SEARCH_REACH ||
        walked > LARGEST_FRAME)
        return;
    uint64_t size = MIN(3 * walked, memory_stack(walker->process, sp).end - sp);
    core_expect(&walker->process->core, sp, size);
    walker->expected_to = sp + size;
}

static void skip_recursion(struct walker *walker)
{
    struct process *process = walker->process;
    uint64_t walked = position_sp(process, &walker->at) - walker->first_sp;
    bool moved = !walker->has_leapt && walked > RECURSION_SAMPLE &&
                 recursion_leap(process, walker->walk, &walker->at, &walker->has_leapt);
    if (!moved && !walker->has_crossed && walked > UNEVEN_SAMPLE && !image_incomplete(process->core.image)) {
        walker->has_crossed = true;
        moved = recursion_cross(process, walker->walk, &walker->at);
    }
    walker->has_guessed |= moved;
    if (moved)
        walker->first_sp = walker->expected_to = position_sp(process, &walker->at);
}

static bool advance(struct walker *walker)
{
    struct process *process = walker->process;
    struct walk *walk = walker->walk;
    struct signal_frame signal;
    if (walker->is_context) {
        walker->is_context = false;
        struct arrival arrival = arrival_of(process, &walker->at);
        if (!walk->signals.count)
            walk->arrival = arrival;
        if (arrival.completed)
            return leave_bad_address(walker, &arrival);
    } else if (code_call_before(process, walker->at.registers.pc).kind != SITE_CALL &&
               signal_frame_at(process, position_sp(process, &walker->at), &signal)) {
        *vector_add(&walk->signals) = signal;
        enter_context(walker, &signal.registers);
        return walk->signals.count < MOST_SIGNAL_FRAMES || finish(walker, CHAIN_TOO_DEEP);
    }
    add_frame(walker, &walker->at);
    keep_registers(walker);
    skip_recursion(walker);
    expect_more_stack(walker);
    if (walk->frames.count >= MOST_WALKED_FRAMES)
        return finish(walker, CHAIN_TOO_DEEP);
    return leave_frame(walker);
}

void walk_stack(struct process *process, const struct registers *registers, struct walk *walk)
{
    struct walker walker = {process, walk};
    enter_context(&walker, registers);
    while (advance(&walker))
        continue;
}

void walk_release(struct walk *walk)
{
    vector_release(&walk->frames);
    vector_release(&walk->registers);
    vector_release(&walk->signals);
    *walk = (struct walk){0};
}

uint64_t walk_depth(const struct walk *walk)
{
    uint64_t depth = walk->frames.count;
    FOR_EACH (frame, &walk->frames)
        depth += frame->omitted;
    return depth;
}

const struct registers *walk_registers(const struct walk *walk, size_t frame)
{
    size_t number = walk->frames.items[frame].registers;
    return number ? &walk->registers.items[number - 1] : NULL;
}

bool walk_cfa(struct process *process, const struct walk *walk, size_t frame, uint64_t *cfa)
{
    const struct registers *registers = walk_registers(walk, frame);
    const struct unwind_rule *rule =
        registers ? code_rule(process, walked_pc(&walk->frames.items[frame])) : NULL;
    return rule && cfa_by_rule(process, &(struct position){*registers}, rule, cfa);
}
