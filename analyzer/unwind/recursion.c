#include "analyzer/unwind/recursion.h"

#include "analyzer/unwind/search.h"
#include "base/map.h"

enum { LONGEST_PERIOD = 32, KEPT_TURNS = 3, SHORT_ENOUGH = 128, KEPT_AT_ROOT = 64 };
enum { FEWEST_VISITS = 3, PROVING_FRAMES = 8, MOST_LANDINGS = 64 };

/* The number of frames in one turn of the recursion that the walk ends in, or 0. It must fill half of the
 * walk, since a recursion that branches also repeats itself for a while. */
static size_t final_period(const struct walk *walk, uint64_t *stride)
{
    const struct walked_frame *last = &walk->frames.items[walk->frames.count - 1];
    for (size_t period = 1; period <= LONGEST_PERIOD; period++) {
        size_t sample = MAX(MAX(KEPT_TURNS * period, 8), walk->frames.count / 2), same = 0;
        if (sample + period >= walk->frames.count || !last->sp || !(last - period)->sp)
            continue;
        *stride = last->sp - (last - period)->sp;
        for (const struct walked_frame *frame = last; same < sample; frame--, same++) {
            const struct walked_frame *earlier = frame - period;
            if (frame->pc != earlier->pc || (frame->sp && frame->sp - earlier->sp != *stride))
                break;
        }
        if (same == sample && *stride)
            return period;
    }
    return 0;
}

/* A step that needs no repair and no search. */
static enum step_result step_plainly(struct process *process, struct position *at)
{
    struct position caller;
    struct slip slip = {0};
    enum step_result result = step_by_rule(process, at, &caller, &slip);
    if (result == STEP_NO_RULE && step_by_frame_pointer(process, at, &caller))
        result = STEP_TAKEN;
    if (slip.bytes || (result == STEP_TAKEN && position_sp(process, &caller) <= position_sp(process, at)))
        return STEP_DAMAGED;
    if (result == STEP_TAKEN)
        *at = caller;
    return result;
}

/* Whether the stack goes on from `landing` as it did in the last turn. */
static bool repeats_at(struct process *process, struct position landing, uint64_t stride)
{
    uint64_t pc = landing.registers.pc, turned = position_sp(process, &landing) + stride;
    for (int steps = 0; steps < LONGEST_PERIOD && position_sp(process, &landing) < turned; steps++)
        if (step_plainly(process, &landing) != STEP_TAKEN)
            return false;
    return landing.registers.pc == pc && position_sp(process, &landing) == turned;
}

bool recursion_leap(struct process *process, struct walk *walk, struct position *at, bool *tried)
{
    uint64_t stride, sp = position_sp(process, at), fp;
    size_t period = final_period(walk, &stride);
    if (!period)
        return false;
    *tried = true;
    uint64_t left = memory_stack(process, sp).end - sp;
    if (left < RECURSION_LANDING + SEARCH_REACH || left > LARGEST_STACK || stride > RECURSION_LANDING / 4)
        return false;

    uint64_t turns = (left - RECURSION_LANDING) / stride;
    struct position landing = *at;
    landing.registers.value[process->arch->sp] += turns * stride;
    if (register_get(&at->registers, process->arch->fp, &fp) && fp - sp <= stride)
        register_set(&landing.registers, process->arch->fp, fp + turns * stride);
    core_expect(&process->core, sp + turns * stride, left - turns * stride);
    if (!repeats_at(process, landing, stride))
        return false;
    walk->frames.items[walk->frames.count - 1].omitted = turns * period;
    *at = landing;
    return true;
}

/* `visits` has, for each return address of the walk, how often it occurs. */
static bool recurs(const struct map *visits, uint64_t pc)
{
    const size_t *count = map_get(visits, &pc, sizeof pc);
    return count && *count >= FEWEST_VISITS;
}

/* A live frame can hold the residue of earlier calls, so the first frames only prove the chain, and it must
 * then leave the recursion and go on for as long as there are rules to follow. */
static bool prove_landing(struct process *process, const struct map *visits, struct position *landing)
{
    for (int steps = 0; steps < PROVING_FRAMES; steps++)
        if (step_plainly(process, landing) != STEP_TAKEN || !recurs(visits, landing->registers.pc))
            return false;
    struct position at = *landing;
    enum step_result result;
    while ((result = step_plainly(process, &at)) == STEP_TAKEN)
        continue;
    return result == STEP_ROOT || (result == STEP_NO_RULE && !recurs(visits, at.registers.pc));
}

static bool find_landing(struct process *process, const struct map *visits, struct region zone,
                         struct position *landing)
{
    uint64_t record[2];
    for (uint64_t at = zone.start & -(uint64_t)8, tries = 0;
         at < zone.end && tries < MOST_LANDINGS && memory_read(process, at, record, sizeof record); at += 8) {
        if (!recurs(visits, record[1] & process->core.code_mask))
            continue;
        tries++;
        *landing = position_above(process, &(struct position){0}, record[1], at + sizeof record, TRUST_SCAN);
        landing->sp_is_exact = call_pushes(process->arch);
        register_set(&landing->registers, process->arch->fp, record[0]);
        if (prove_landing(process, visits, landing))
            return true;
    }
    return false;
}

bool recursion_cross(struct process *process, struct walk *walk, struct position *at)
{
    uint64_t sp = position_sp(process, at), end = memory_stack(process, sp).end;
    if ((!image_is_sparse(process->core.image) && !process->core.original.core_size) ||
        end - sp < UNEVEN_SAMPLE + RECURSION_LANDING || end - sp > LARGEST_STACK)
        return false;
    GUARD(map_release) struct map visits = {0};
    FOR_EACH (frame, &walk->frames) {
        struct map_entry *entry = map_add(&visits, &frame->pc, sizeof frame->pc);
        entry->value = entry->value ?: arena_allocate(&visits.keys, 1, sizeof(size_t));
        ++*(size_t *)entry->value;
    }
    if (!recurs(&visits, at->registers.pc))
        return false;
    struct position landing;
    core_expect(&process->core, end - RECURSION_LANDING, RECURSION_LANDING);
    if (!find_landing(process, &visits, (struct region){end - RECURSION_LANDING, end}, &landing))
        return false;
    walk->frames.items[walk->frames.count - 1].omitted = PROVING_FRAMES;
    walk->uncounted = true;
    *at = landing;
    return true;
}

/* The frames after the first turn that repeat the one a period before. */
static size_t repeated_run(const struct walk *walk, size_t start, size_t period)
{
    const struct walked_frame *frames = walk->frames.items;
    size_t end = start + period;
    while (end < walk->frames.count && frames[end].pc == frames[end - period].pc)
        end++;
    return end - start - period;
}

/* Leaves out `count` frames from `start`, and charges them to the last frame that was kept. */
static void omit(struct walk *walk, size_t kept, size_t start, size_t count)
{
    for (size_t i = start; i < start + count; i++)
        walk->frames.items[kept - 1].omitted += 1 + walk->frames.items[i].omitted;
}

static void fold_repetitions(struct walk *walk)
{
    struct walked_frame *frames = walk->frames.items;
    size_t kept = 0;
    for (size_t at = 0; at < walk->frames.count;) {
        size_t period = 1, turns = 0;
        while (period <= LONGEST_PERIOD &&
               (turns = repeated_run(walk, at, period) / period + 1) < 3 * KEPT_TURNS)
            period++;
        /* The last turn stays too, so that the frames where it began follow their own callee. */
        size_t shown = period <= LONGEST_PERIOD ? KEPT_TURNS * period : 1;
        size_t hidden = period <= LONGEST_PERIOD ? (turns - KEPT_TURNS - 1) * period : 0;
        memmove(frames + kept, frames + at, shown * sizeof *frames);
        kept += shown;
        omit(walk, kept, at + shown, hidden);
        at += shown + hidden;
    }
    walk->frames.count = kept;
}

void recursion_fold(struct walk *walk)
{
    if (walk->frames.count <= SHORT_ENOUGH && walk_depth(walk) == walk->frames.count)
        return;
    fold_repetitions(walk);
    if (walk->frames.count <= MOST_KEPT_FRAMES)
        return;
    struct walked_frame *frames = walk->frames.items;
    size_t head = MOST_KEPT_FRAMES - KEPT_AT_ROOT, tail = walk->frames.count - KEPT_AT_ROOT;
    omit(walk, head, head, tail - head);
    memmove(frames + head, frames + tail, KEPT_AT_ROOT * sizeof *frames);
    walk->frames.count = MOST_KEPT_FRAMES;
}
