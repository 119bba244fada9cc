#include "analyzer/unwind/shape.h"

#include "analyzer/arch/thunks.h"

enum { UNREACHED = 0, CONFLICT = -1, MOST_HEIGHT = 1 << 30 };

struct node {
    uint64_t address, target;
    int64_t change, height;
    enum instruction_kind kind;
    enum stack_effect effect;
};

struct shape_scan {
    struct shape *shape;
    VECTOR(struct node) nodes;
    VECTOR(size_t) pending;
    int64_t entry_height, fp_height;
};

static bool decode_linked(struct build *build, struct instruction_decoder *decoder, uint64_t address,
                          struct instruction *instruction)
{
    struct cursor code = elf_file_at(build->files.binary, address, 0);
    if (code.failed || !instruction_decode(decoder, build->arch, code.at, code.left, address, instruction))
        return false;
    if (instruction->target)
        thunk_see_through(build->arch, code, elf_file_at(build->files.binary, instruction->target, 0),
                          instruction);
    return true;
}

uint64_t stub_slot(struct build *build, struct instruction_decoder *decoder, uint64_t address)
{
    bool is_new;
    uint64_t *slot = build_answer(build, ASK_STUB, address, sizeof *slot, &is_new);
    struct instruction jump;
    if (!is_new || !decode_linked(build, decoder, address, &jump) ||
        (jump.kind == INSTRUCTION_NOTHING && !decode_linked(build, decoder, address + jump.length, &jump)))
        return *slot;
    if (jump.kind == INSTRUCTION_JUMP && jump.memory_count && jump.memory->base == NO_REGISTER &&
        jump.memory->index == NO_REGISTER)
        *slot = (uint64_t)jump.memory->displacement;
    return *slot;
}

static void read_nodes(struct shape_scan *survey, struct build *build, struct instruction_decoder *decoder)
{
    struct shape *shape = survey->shape;
    struct instruction next;
    uint64_t at = shape->start;
    for (; at < shape->end && decode_linked(build, decoder, at, &next); at += next.length) {
        *vector_add(&survey->nodes) =
            (struct node){at, next.target, next.stack_change, UNREACHED, next.kind, next.stack_effect};
        if (next.kind == INSTRUCTION_CALL && !shape->needs_alignment)
            shape->needs_alignment = !next.target || stub_slot(build, decoder, next.target);
        if (next.kind != INSTRUCTION_NOTHING)
            shape->falls_through = next.kind == INSTRUCTION_OTHER || next.kind == INSTRUCTION_BRANCH;
        shape->needs_alignment |= next.alignment && next.memory->base == build->arch->sp;
    }
    shape->is_complete = at >= shape->end;
}

static void reach(struct shape_scan *survey, struct node *node, int64_t height)
{
    if (!node || node->height == height || node->height == CONFLICT)
        return;
    node->height = node->height == UNREACHED ? height : CONFLICT;
    *vector_add(&survey->pending) = (size_t)(node - survey->nodes.items);
}

static int64_t height_after(struct shape_scan *survey, const struct node *node)
{
    if (node->effect == STACK_TO_FP)
        survey->fp_height = survey->fp_height && survey->fp_height != node->height ? CONFLICT : node->height;
    int64_t from = node->effect == STACK_FROM_FP ? survey->fp_height : node->height;
    if (node->effect == STACK_LOST || from <= 0 || node->change > MOST_HEIGHT || node->change < -MOST_HEIGHT)
        return CONFLICT;
    return from - node->change > 0 && from - node->change < MOST_HEIGHT ? from - node->change : CONFLICT;
}

static void propagate(struct shape_scan *survey)
{
    while (survey->pending.count) {
        size_t index = survey->pending.items[--survey->pending.count];
        struct node *node = &survey->nodes.items[index];
        int64_t after = height_after(survey, node);
        struct node *target = vector_floor(&survey->nodes, node->target);
        if (node->kind != INSTRUCTION_CALL && target && target->address == node->target)
            reach(survey, target, after);
        bool goes_on = node->kind != INSTRUCTION_JUMP && node->kind != INSTRUCTION_RETURN &&
                       node->kind != INSTRUCTION_HALT && node->kind != INSTRUCTION_TRAP;
        if (goes_on && index + 1 < survey->nodes.count)
            reach(survey, node + 1, after);
    }
}

/* The cases of a switch are reached through a table, at the height of the jump that uses it. */
static void reach_cases(struct shape_scan *survey)
{
    int64_t height = UNREACHED;
    FOR_EACH (node, &survey->nodes)
        if (node->kind == INSTRUCTION_JUMP && !node->target && node->height != survey->entry_height &&
            node->height)
            height = height && height != node->height ? CONFLICT : node->height;
    for (size_t i = 0; height > 0 && i < survey->nodes.count; i++)
        if (survey->nodes.items[i].height == UNREACHED &&
            survey->nodes.items[i].kind != INSTRUCTION_NOTHING) {
            reach(survey, &survey->nodes.items[i], height);
            propagate(survey);
        }
}

#define KEEP(list, vector, arena)                                                 \
    ((list).count = (vector).count, (list).items = (const void *)arena_copy_span( \
                                        arena, (vector).items, (vector).count * sizeof *(vector).items))

static void summarize(const struct shape_scan *survey, struct arena *arena)
{
    struct shape *shape = survey->shape;
    GUARD(vector_release) VECTOR(struct shape_level) levels = {0};
    GUARD(vector_release) VECTOR(struct shape_call) calls = {0};
    GUARD(vector_release) VECTOR(struct shape_exit) exits = {0};
    GUARD(vector_release) VECTOR(struct shape_exit) indirect_exits = {0};
    FOR_EACH (node, &survey->nodes) {
        int64_t height = MAX(node->height, 0);
        bool is_last = node + 1 == survey->nodes.items + survey->nodes.count;
        bool jumps = node->kind == INSTRUCTION_JUMP || node->kind == INSTRUCTION_BRANCH;
        if (!levels.count || levels.items[levels.count - 1].height != height)
            *vector_add(&levels) = (struct shape_level){node->address, height};
        if (node->kind == INSTRUCTION_CALL)
            *vector_add(&calls) =
                (struct shape_call){is_last ? shape->end : node[1].address, node->target, height};
        else if (jumps && node->target && (node->target < shape->start || node->target >= shape->end))
            *vector_add(&exits) = (struct shape_exit){node->address, node->target};
        else if (jumps && !node->target && height <= survey->entry_height)
            *vector_add(&indirect_exits) = (struct shape_exit){node->address};
        if (is_last && !shape->is_complete)
            *vector_add(&levels) = (struct shape_level){node->address + 1, 0};
    }
    KEEP(shape->levels, levels, arena);
    KEEP(shape->calls, calls, arena);
    KEEP(shape->exits, exits, arena);
    KEEP(shape->indirect_exits, indirect_exits, arena);
}

static void measure(struct build *build, struct instruction_decoder *decoder, struct shape *shape)
{
    struct shape_scan survey = {.shape = shape, .entry_height = (int64_t)call_pushes(build->arch)};
    const struct unwind_rule *rule = build_rule(build, shape->start);
    shape->is_entry =
        !rule || (rule->cfa_register == build->arch->sp && rule->cfa_offset == survey.entry_height);
    read_nodes(&survey, build, decoder);
    if (shape->is_entry && survey.entry_height) {
        reach(&survey, survey.nodes.items, survey.entry_height);
        propagate(&survey);
        reach_cases(&survey);
    }
    shape->sets_frame_pointer = survey.fp_height == 16;
    summarize(&survey, &build->arena);
    vector_release(&survey.nodes);
    vector_release(&survey.pending);
}

const struct shape *shape_of(struct build *build, struct instruction_decoder *decoder, uint64_t address)
{
    uint64_t start, end;
    bool is_new;
    if (!build || !build->files.binary || !build_function(build, address, &start, &end))
        return NULL;
    struct shape *shape = build_answer(build, ASK_SHAPE, start, sizeof *shape, &is_new);
    struct cursor code = is_new ? elf_file_at(build->files.binary, start, 0) : (struct cursor){0};
    if (code.left && MIN(end - start, code.left) <= LARGEST_FUNCTION) {
        *shape = (struct shape){.start = start, .end = start + MIN(end - start, code.left)};
        measure(build, decoder, shape);
    }
    return shape->end ? shape : NULL;
}

int64_t shape_height(const struct shape *shape, uint64_t address)
{
    const struct shape_level *level = shape ? vector_floor(&shape->levels, address) : NULL;
    return level && address < shape->end ? level->height : 0;
}
