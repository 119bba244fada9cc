/* The frames of the missing code hold many return addresses that calls which ended long ago left there. Such
 * an address is told from a live one by its chain: somewhere above it, a later call has overwritten a slot.
 */
#include "analyzer/unwind/missing_code.h"

#include "analyzer/process/signal_frame.h"
#include "analyzer/symbols/imports.h"
#include "analyzer/unwind/search.h"
#include "base/text.h"

enum { LONGEST_CHAIN = 128, MOST_CANDIDATES = 64 };

/* A word of the stack that follows a call which can lead into missing code. */
struct return_candidate {
    struct position position;
    uint64_t callee;     /* 0 for a call through a pointer */
    bool is_direct;      /* the call itself goes there, and not a jump in the function that it calls */
    bool is_called;      /* its own caller calls it directly */
    uint64_t certain_to; /* up to this stack address, each frame's caller calls it directly */
    uint64_t open_at;    /* the stack address at which its chain returns into missing code, or 0 */
    uint64_t outermost;  /* an address in the function that returns there */
};

bool code_is_missing(struct process *process, uint64_t address)
{
    struct module *module = module_at(process, address);
    if (!module || !process->library)
        return false;
    const struct build *build = module_build(process, module);
    return !build || !build->files.binary;
}

static uint64_t callee_in_missing_code(struct process *process, uint64_t return_address,
                                       struct call_site *site)
{
    *site = code_call_before(process, return_address);
    uint64_t callee = site->kind == SITE_CALL && site->slot ? code_callee(process, site) : 0;
    return callee && code_is_missing(process, callee) ? callee : 0;
}

/* The functions in missing code that a call's target can pass its frame to. */
struct tail_callees {
    size_t count;
    uint64_t first, slot; /* where the first is imported */
};

static struct tail_callees tail_callees_of(struct process *process, const struct call_site *site)
{
    struct tail_callees found = {0};
    uint64_t bias, linked;
    uint64_t entry = site->kind == SITE_CALL ? code_callee(process, site) : 0;
    const struct shape *shape = entry ? code_shape(process, entry, &bias) : NULL;
    struct build *build = shape ? build_at(process, entry, &linked) : NULL;
    for (size_t i = 0; build && i < MIN(shape->exits.count + shape->indirect_exits.count, MOST_EXITS); i++) {
        /* A jump through the linkage table reads like a stub of it. */
        uint64_t stub = i < shape->exits.count ? shape->exits.items[i].to
                                               : shape->indirect_exits.items[i - shape->exits.count].from;
        uint64_t slot = stub_slot(build, process->decoder, stub), callee;
        if (!slot || !memory_word(process, slot + bias, &callee) || callee == found.first ||
            !code_is_missing(process, callee))
            continue;
        if (!found.count++)
            found = (struct tail_callees){1, callee, slot + bias};
    }
    return found;
}

uint64_t missing_callee(struct process *process, uint64_t return_address, const char **name)
{
    struct call_site site;
    struct tail_callees callees = {1, callee_in_missing_code(process, return_address, &site)};
    callees.slot = site.slot;
    if (!callees.first)
        callees = tail_callees_of(process, &site);
    uint64_t linked;
    struct build *build = callees.count == 1 ? build_at(process, callees.slot, &linked) : NULL;
    *name = build ? import_name(build, linked) : NULL;
    return callees.first;
}

/* After a call to one of these the process ends, so its return address is never a stale one. */
static bool is_last_call(struct process *process, const struct return_candidate *candidate)
{
    static const char *const FATAL[] = {"abort", "__assert_fail", "__stack_chk_fail", NULL};
    const char *name;
    missing_callee(process, candidate->position.registers.pc, &name);
    return name && text_among(name, FATAL);
}

static bool has_word(struct process *process, struct region words, uint64_t least, uint64_t most)
{
    uint64_t word;
    for (uint64_t slot = words.start; slot < words.end && memory_word(process, slot, &word); slot += 8)
        if ((word & process->core.code_mask) >= least && (word & process->core.code_mask) <= most)
            return true;
    return false;
}

/* A frame of unknown size needs its frame pointer. The missing code has either kept that or saved it, and it
 * points at a record whose call can have led to this function. */
static bool find_frame_pointer(struct process *process, const struct position *frame, struct position *found)
{
    int fp = process->arch->fp;
    uint64_t best = UINT64_MAX, word = frame->registers.value[fp];
    uint64_t slot = position_sp(process, frame) & -(uint64_t)8;
    do {
        struct position tried = *found, caller;
        register_set(&tried.registers, fp, word);
        if (word < best && step_by_frame_pointer(process, &tried, &caller)) {
            struct call_site site = code_call_before(process, caller.registers.pc);
            if (code_call_fits(process, &site, position_pc(found)) != FIT_NO)
                best = word;
        }
        slot += 8;
    } while (slot < position_sp(process, found) && memory_word(process, slot - 8, &word));
    register_set(&found->registers, fp, best);
    return best != UINT64_MAX;
}

/* The missing code may have changed every other register. */
static bool restore_registers(struct process *process, const struct position *frame, struct position *found)
{
    const struct unwind_rule *rule = code_rule(process, position_pc(found));
    found->registers.known = 1U << process->arch->sp;
    if (!rule || rule->cfa_register != process->arch->fp)
        return rule;
    int64_t height = code_height(process, position_pc(found));
    if (!height)
        return find_frame_pointer(process, frame, found);
    register_set(&found->registers, process->arch->fp,
                 position_sp(process, found) + (uint64_t)(height - rule->cfa_offset));
    return true;
}

/* False if some frame of the chain cannot have been called by the next. */
static bool follow_chain(struct process *process, struct return_candidate *candidate)
{
    struct position frame = candidate->position, caller;
    bool is_certain = true;
    for (int links = 0; links < LONGEST_CHAIN; links++, frame = caller) {
        struct slip slip = {0};
        struct signal_frame signal;
        struct call_site site;
        enum step_result step = step_by_rule(process, &frame, &caller, &slip);
        if (step == STEP_ROOT || (links && (step == STEP_NO_RULE || step == STEP_UNKNOWN)))
            return true;
        if (step != STEP_TAKEN || slip.bytes || caller.interrupted ||
            callee_in_missing_code(process, caller.registers.pc, &site))
            return false;
        uint64_t sp = position_sp(process, &caller);
        if (is_certain)
            candidate->certain_to = sp;
        if (site.kind != SITE_CALL && signal_frame_at(process, sp, &signal))
            return true;
        if (site.kind != SITE_CALL) {
            candidate->open_at = sp;
            candidate->outermost = position_pc(&frame);
            return true;
        }
        is_certain &= code_call_fits(process, &site, position_pc(&frame)) == FIT_YES;
        candidate->is_called |= is_certain;
    }
    return true;
}

/* Only a call that is still running can be followed by the end of its function, unless it threw. */
static bool never_returns(struct process *process, const struct return_candidate *candidate)
{
    uint64_t pc = candidate->position.registers.pc;
    return code_function_start(process, pc) != code_function_start(process, pc - 1) ||
           is_last_call(process, candidate);
}

/* Whether the callee can be seen to be running, between `from` and the candidate. */
static bool callee_has_a_frame(struct process *process, const struct position *frame, uint64_t from,
                               const struct return_candidate *candidate)
{
    uint64_t least = candidate->callee, most = least + USUAL_FUNCTION_SIZE;
    struct region under = {from, position_sp(process, &candidate->position) - 8};
    bool is_innermost =
        frame->registers.pc >= least && frame->registers.pc <= most && from <= position_sp(process, frame);
    return candidate->callee && (is_innermost || has_word(process, under, least, most));
}

/* Missing code that has called a function through a pointer usually still holds that pointer. */
static bool was_called_back(struct process *process, const struct return_candidate *candidate)
{
    uint64_t entry = code_function_start(process, candidate->outermost);
    struct region above = {candidate->open_at, candidate->open_at + PAGE};
    return entry && has_word(process, above, entry, entry);
}

/* The first candidate with a sound chain among `slots`, whose start moves past it. */
static bool next_candidate(struct process *process, const struct position *frame, struct region *slots,
                           struct return_candidate *candidate)
{
    for (uint64_t word; slots->start < slots->end && memory_word(process, slots->start, &word);) {
        struct call_site site;
        slots->start += 8;
        *candidate = (struct return_candidate){
            position_above(process, frame, word, slots->start, TRUST_RECONSTRUCTED)};
        candidate->callee = callee_in_missing_code(process, candidate->position.registers.pc, &site);
        candidate->is_direct = candidate->callee;
        if (!candidate->is_direct)
            candidate->callee = tail_callees_of(process, &site).first;
        bool is_through_pointer = site.kind == SITE_CALL && !site.target && !site.slot;
        if (!candidate->callee && !is_through_pointer)
            continue;
        bool is_sound =
            restore_registers(process, frame, &candidate->position) && follow_chain(process, candidate);
        if (is_sound || is_last_call(process, candidate))
            return true;
    }
    return false;
}

static bool is_entry(struct process *process, const struct return_candidate *candidate)
{
    const struct unwind_rule *rule = code_rule(process, position_pc(&candidate->position));
    return rule && rule->returns == RETURN_NOWHERE;
}

/* Whether no known code but the program's entry lies further out. */
static bool is_outermost(struct process *process, const struct position *frame,
                         const struct return_candidate *candidate, uint64_t end)
{
    struct region slots = {candidate->open_at, MIN(candidate->open_at + SEARCH_REACH, end)};
    struct return_candidate next;
    while (next_candidate(process, frame, &slots, &next))
        if (next.callee)
            return is_entry(process, &next);
    return true;
}

/* A chain that returns into missing code is that of a callback, of main or of a thread. But a dead chain
 * looks the same, if the missing code has put a return address of its own into one of its slots. */
static bool is_running(struct process *process, const struct position *frame,
                       const struct return_candidate *candidate, uint64_t end)
{
    return !candidate->open_at || never_returns(process, candidate) || was_called_back(process, candidate) ||
           is_outermost(process, frame, candidate, end);
}

bool search_past_missing_code(struct process *process, const struct position *frame, uint64_t limit,
                              struct position *caller)
{
    uint64_t sp = position_sp(process, frame) & -(uint64_t)8;
    struct region stack = memory_stack(process, sp);
    uint64_t start = MAX(sp, stack.start);
    struct region slots = {start, MIN(MIN(start + SEARCH_REACH, stack.end), limit)};
    struct return_candidate candidate;
    int best = -1;
    for (int tried = 0; tried < MOST_CANDIDATES && next_candidate(process, frame, &slots, &candidate);
         tried++) {
        /* The program's entry is always running, and says nothing of the frames before it. */
        if (is_entry(process, &candidate))
            break;
        if (!is_running(process, frame, &candidate, stack.end))
            continue;
        /* An indirect call can have led to two functions, one after the other, so they may be rivals. */
        slots.end = MIN(slots.end, candidate.certain_to);
        int evidence =
            2 * never_returns(process, &candidate) + callee_has_a_frame(process, frame, start, &candidate);
        if (evidence > best) {
            *caller = candidate.position;
            /* Between two calls through pointers, nothing ties a frame to this stack. */
            if (!candidate.callee && !candidate.is_called)
                caller->trust = TRUST_SCAN;
            best = evidence;
            start = position_sp(process, caller);
        } else if (evidence == best && candidate.is_direct) {
            caller->trust = TRUST_SCAN;
        }
    }
    return best >= 0;
}
