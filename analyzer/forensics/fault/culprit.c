/* What the source calls the bad pointer. */
#include "analyzer/forensics/crash.h"
#include "analyzer/variables/trace.h"
#include "base/text.h"

/* The bad value is in a register of the first frame or, if there is none, in what its instruction loads. */
struct question {
    int reg;
    const struct memory_operand *operand;
};

/* It depends on the code alone, so it is kept with the build. */
struct culprit {
    const char *text; /* NULL if there is no name */
    uint64_t offset;  /* that was added to it, ... */
    bool is_exact;    /* ... and nothing else */
    size_t frame, function;
    bool depends_on_callers;
};

static struct culprit trace_culprit(struct crash *crash, struct question question, struct build *build)
{
    GUARD(tracer_free) struct tracer *tracer = tracer_new(crash->process, &crash->walk);
    struct term term = question.reg == NO_REGISTER ? trace_load(tracer, 0, question.operand)
                                                   : trace_register(tracer, 0, question.reg);
    bool is_pointer = term.style != TERM_NUMBER && term.style != TERM_OBJECT && term.style != TERM_CLOSURE;
    /* A call's result that has no type may be the number that was added to some other pointer. */
    bool may_be_number = term.index.scale && !term.type.addr && text_ends_with(term.text, "()");
    const char *text =
        is_pointer && !may_be_number ? utf8_copy(&build->arena, term.text, RECORD_MOST_TEXT) : NULL;
    return (struct culprit){text,       term.offset,   !term.index.scale,
                            term.frame, term.function, tracer_reach(tracer) > 0};
}

/* It changes with each frame's build and address, and when a build's debug info arrives. */
static uint64_t hash_frames(struct crash *crash, size_t count, int reg)
{
    uint64_t hash = (uint64_t)reg;
    for (size_t i = 0; i < MIN(count, crash->walk.frames.count); i++) {
        const struct walked_frame *frame = &crash->walk.frames.items[i];
        const struct module *module = module_at(crash->process, walked_pc(frame));
        const char *name = module ? module->build_id ?: module->path : NULL;
        uint64_t linked;
        const struct build *build = build_at(crash->process, walked_pc(frame), &linked);
        uint64_t words[] = {hash, linked, frame->trust, name ? hash_bytes(name, strlen(name)) : 0,
                            build && files_dwarf(&build->files)};
        hash = hash_bytes(words, sizeof words);
    }
    return hash;
}

static struct culprit recall_culprit(struct crash *crash, struct question question, struct build *build)
{
    bool is_new, is_new_chain;
    struct culprit *here =
        build_answer(build, ASK_CULPRIT, hash_frames(crash, 1, question.reg), sizeof *here, &is_new);
    if (is_new)
        *here = trace_culprit(crash, question, build);
    if (!here->depends_on_callers)
        return *here;
    uint64_t key = hash_frames(crash, MOST_TRACED_FRAMES, question.reg);
    struct culprit *by_chain = build_answer(build, ASK_CULPRIT, key, sizeof *by_chain, &is_new_chain);
    if (is_new_chain)
        *by_chain = is_new ? *here : trace_culprit(crash, question, build);
    return *by_chain;
}

static void note_place(struct crash *crash, const struct culprit *culprit)
{
    const struct walked_frame *walked = &crash->walk.frames.items[culprit->frame];
    uint64_t linked;
    struct build *build = build_at(crash->process, walked_pc(walked), &linked);
    const struct location *location = build ? build_locate(build, linked) : NULL;
    if (location && culprit->function < location->count)
        crash->culprit_function = location->places[location->count - 1 - culprit->function].function;
    crash->culprit_offset = linked + (walked->pc - walked_pc(walked));
}

void crash_place_culprit(struct crash *crash)
{
    struct record *record = crash->record;
    for (size_t i = 0; crash->culprit_function && i < record->frames.count; i++) {
        const struct frame *frame = &record->frames.items[i];
        if ((uint64_t)frame->offset.value == crash->culprit_offset &&
            text_equal(frame->function, crash->culprit_function)) {
            record->features.culprit_frame = known((int64_t)i);
            return;
        }
    }
}

/* A good pointer with a bad index is no culprit. Where the pointer's own value is lost, only an address near
 * NULL shows that it was the bad one. */
static bool blame(struct crash *crash, struct question question, uint64_t value, uint32_t needed)
{
    struct record *record = crash->record;
    uint64_t linked;
    struct build *build = build_at(crash->process, walked_pc(crash->walk.frames.items), &linked);
    if (!build || module_at(crash->process, walked_pc(crash->walk.frames.items))->matched_by_name)
        return false;
    struct culprit culprit = recall_culprit(crash, question, build);
    uint64_t pointer = (value - culprit.offset) & ~crash->process->arch->address_tag_mask;
    bool is_bad =
        culprit.is_exact ? !memory_allows(crash->process, pointer, needed) : record->features.near_null.value;
    if (!culprit.text || !is_bad || culprit.frame >= crash->walk.frames.count)
        return false;
    record->culprit = arena_copy(&record->arena, culprit.text);
    note_place(crash, &culprit);
    if (culprit.is_exact)
        record->features.culprit_null = known(!pointer);
    return true;
}

static void blame_operand(struct crash *crash, const struct memory_operand *operand)
{
    const int candidates[] = {operand->base, operand->scale == 1 ? operand->index : NO_REGISTER};
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        uint64_t value;
        if (!register_get(&crash->registers, candidates[i], &value))
            continue;
        /* If one register of a sum is a good address, the other is an index. */
        if (memory_allows(crash->process, value, 0) && operand->index != NO_REGISTER)
            return;
        if (blame(crash, (struct question){candidates[i]}, value, operand->writes ? PF_W : PF_R))
            return;
    }
}

/* The first frame stands at the call or the jump that went there. */
static void blame_target(struct crash *crash)
{
    const struct walked_frame *frame = crash->walk.frames.items;
    struct instruction transfer;
    uint64_t address = frame->interrupted ? frame->pc : code_call_before(crash->process, frame->pc).address;
    if (frame->function_only || !memory_instruction(crash->process, address, &transfer) || transfer.target)
        return;
    bool is_the_one =
        transfer.kind == (crash->walk.arrival.kind == ARRIVAL_CALL ? INSTRUCTION_CALL : INSTRUCTION_JUMP);
    if (is_the_one && (transfer.source != NO_REGISTER || transfer.memory_count))
        blame(crash, (struct question){transfer.source, transfer.memory}, crash->walk.arrival.target, PF_X);
}

void crash_find_culprit(struct crash *crash)
{
    const struct features *features = &crash->record->features;
    const struct memory_operand *operand = crash->operand;
    if (!crash->walk.frames.count || features->stack_exhausted.value || features->impossible)
        return;
    if (features->arrival == ARRIVAL_CALL || features->arrival == ARRIVAL_JUMP)
        blame_target(crash);
    else if (operand && !operand->implicit && !operand->thread_relative && !crash->misaligned_operand)
        blame_operand(crash, operand);
}
