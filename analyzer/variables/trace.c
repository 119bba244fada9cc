#include "analyzer/variables/trace.h"

#include "analyzer/variables/bindings.h"
#include "analyzer/variables/flow.h"
#include "analyzer/variables/globals.h"
#include "base/text.h"

enum { MOST_STEPS = 1 << 13, MOST_NESTED_MOVES = 48, WORD = 8, LARGEST_TEMPORARY = 64 };

struct traced_frame {
    size_t index;
    struct bindings bindings;
    struct flow flow;
    const struct flow_node *current; /* where it stands; NULL if that cannot be decoded */
};

struct tracer {
    struct process *process;
    const struct walk *walk;
    struct arena arena;
    VECTOR(struct traced_frame *) frames;
    size_t reach;
    int steps, depth;
};

/* An instruction of a frame's function. */
struct trace_point {
    struct traced_frame *frame;
    const struct flow_node *node;
};

static struct term value_before(struct tracer *tracer, struct trace_point point, struct storage storage,
                                unsigned size);

struct tracer *tracer_new(struct process *process, const struct walk *walk)
{
    struct tracer *tracer = NEW(struct tracer);
    *tracer = (struct tracer){process, walk};
    return tracer;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    FOR_EACH (frame, &tracer->frames) {
        bindings_release(&(*frame)->bindings);
        flow_release(&(*frame)->flow);
    }
    vector_release(&tracer->frames);
    arena_release(&tracer->arena);
    free(tracer);
}

size_t tracer_reach(const struct tracer *tracer)
{
    return tracer->reach;
}

static void read_frame(struct tracer *tracer, struct traced_frame *frame)
{
    const struct walked_frame *walked = &tracer->walk->frames.items[frame->index];
    uint64_t pc = walked_pc(walked), cfa;
    frame->bindings = (struct bindings){tracer->process, .frame = frame->index};
    if (walked->trust == TRUST_SCAN || walked->function_only || code_is_go(tracer->process, pc))
        return;
    if (walked->sp && walk_cfa(tracer->process, tracer->walk, frame->index, &cfa))
        frame->bindings.height = (int64_t)(cfa - walked->sp);
    bindings_read(&frame->bindings, pc);
    flow_read(tracer->process, pc, frame->bindings.scopes.function, &frame->flow);
    frame->current = flow_node_at(&frame->flow, pc);
}

/* Where a frame stands; `node` is NULL if nothing can be traced there. */
static struct trace_point point_of(struct tracer *tracer, size_t index)
{
    tracer->reach = MAX(tracer->reach, index);
    FOR_EACH (frame, &tracer->frames)
        if ((*frame)->index == index)
            return (struct trace_point){*frame, (*frame)->current};
    if (index >= tracer->walk->frames.count || tracer->frames.count == MOST_TRACED_FRAMES)
        return (struct trace_point){0};
    struct traced_frame *frame = arena_allocate(&tracer->arena, 1, sizeof *frame);
    frame->index = index;
    read_frame(tracer, frame);
    *vector_add(&tracer->frames) = frame;
    return (struct trace_point){frame, frame->current};
}

static struct term register_before(struct tracer *tracer, struct trace_point point, int reg)
{
    return value_before(tracer, point, (struct storage){reg}, WORD);
}

/* A number that is an address names a variable in the source of the frame that made it. */
static struct term constant(struct trace_point point, int64_t value)
{
    return (struct term){.offset = (uint64_t)value,
                         .frame = point.frame->index,
                         .function = point.frame->bindings.user_function};
}

static bool slot_of(struct trace_point point, const struct memory_operand *operand, int64_t *slot)
{
    return bindings_slot(&point.frame->bindings, point.node->address, operand->base, operand->displacement,
                         slot);
}

static struct term operand_address(struct tracer *tracer, struct trace_point point,
                                   struct memory_operand operand)
{
    struct term sum = constant(point, operand.displacement);
    int64_t slot;
    if (operand.thread_relative)
        return term_unknown(0);
    if (slot_of(point, &operand, &slot)) {
        if (!bindings_address(&point.frame->bindings, point.node->address, slot, &sum))
            return term_unknown(0);
    } else if (operand.base != NO_REGISTER) {
        sum = term_sum(register_before(tracer, point, operand.base), sum, 1);
    }
    if (operand.index != NO_REGISTER)
        sum = term_sum(sum, register_before(tracer, point, operand.index), (uint64_t)operand.scale);
    return sum;
}

static const struct scopes *scopes_of(struct tracer *tracer, const struct term *term)
{
    static const struct scopes NONE;
    struct trace_point point = point_of(tracer, term->frame);
    return point.frame ? &point.frame->bindings.scopes : &NONE;
}

static struct term load(struct tracer *tracer, struct trace_point point, const struct memory_operand *operand)
{
    int64_t slot;
    if (operand->index == NO_REGISTER && slot_of(point, operand, &slot))
        return value_before(tracer, point, (struct storage){NO_REGISTER, slot}, operand->size);
    struct term address = operand_address(tracer, point, *operand);
    if (address.style == TERM_NUMBER && module_at(tracer->process, address.offset))
        return global_load(tracer->process, &tracer->arena, scopes_of(tracer, &address), address,
                           operand->size);
    return term_load(&tracer->arena, address, operand->size);
}

static const char *library_object(struct tracer *tracer, struct term *address)
{
    if (address->style == TERM_NUMBER && module_at(tracer->process, address->offset))
        global_address(tracer->process, &tracer->arena, scopes_of(tracer, address), address);
    return term_library_object(&tracer->arena, *address);
}

/* Unoptimized code calls the accessors of smart pointers and containers, where the source sees their owner.
 */
static struct term library_result(struct tracer *tracer, struct trace_point call, Dwarf_Die callee)
{
    static const char *const POINTERS[] = {"operator->", "operator*", "get", "data", "c_str", NULL};
    static const char *const ELEMENTS[] = {"operator[]", "at", "front", "back", NULL};
    const char *name = die_name(callee);
    Dwarf_Die result = type_of(callee);
    bool casts = text_starts_with(name, "move<") || text_starts_with(name, "forward<");
    bool is_element = text_among(name, ELEMENTS) && type_is_reference(result);
    if (!type_is_pointer(result) || (!casts && !is_element && !text_among(name, POINTERS)))
        return term_unknown(0);
    struct term owner = register_before(tracer, call, tracer->process->arch->arguments[0]);
    if (casts)
        return owner;
    const char *text = library_object(tracer, &owner);
    if (!text)
        return term_unknown(0);
    if (is_element)
        text = arena_format(&tracer->arena, *text == '*' ? "(%s)[...]" : "%s[...]", text);
    return (struct term){is_element ? TERM_REFERENCE : TERM_POINTER, text, type_of(result),
                         .frame = owner.frame, .function = owner.function};
}

static struct term call_result(struct tracer *tracer, struct trace_point call)
{
    struct process *process = tracer->process;
    struct call_site site = code_call_before(process, call.node->end);
    Dwarf_Die callee = scopes_function(process, code_callee(process, &site)), result = type_of(callee);
    const char *name = global_callee_name(process, &tracer->arena, call.node->end);
    if (text_starts_with(name, "std::") || text_starts_with(name, "__gnu_cxx::"))
        return library_result(tracer, call, callee);
    const struct bindings *bindings = &call.frame->bindings;
    if (!name || name_is_reserved(name) || !bindings->scopes.function.addr ||
        code_is_standard_library(process, call.node->address))
        return term_unknown(0);
    if (result.addr && !type_is_pointer(result))
        return term_unknown(0);
    const char *own_name = site.slot ? NULL : die_name(callee);
    return (struct term){type_is_reference(result) ? TERM_REFERENCE : TERM_POINTER,
                         arena_format(&tracer->arena, "%.200s()", own_name ?: name), type_of(result),
                         .frame = call.frame->index, .function = bindings->user_function};
}

/* The caller's registers are this function's arguments only if no other function ran between them. */
static struct term argument(struct tracer *tracer, const struct traced_frame *frame, int reg)
{
    struct process *process = tracer->process;
    if (!arch_passes_argument_in(process->arch, reg) || frame->index + 1 >= tracer->walk->frames.count)
        return term_unknown(0);
    struct trace_point caller = point_of(tracer, frame->index + 1);
    const struct walked_frame *walked = &tracer->walk->frames.items[frame->index + 1];
    if (!caller.node || (walked->interrupted && !walked->has_left) || (walked - 1)->omitted)
        return term_unknown(0);
    struct call_site site = code_call_before(process, walked->pc);
    uint64_t callee = walked->has_left ? caller.node->target : code_callee(process, &site);
    return callee == frame->flow.entry ? register_before(tracer, caller, reg) : term_unknown(0);
}

/* One search backwards for the instructions that can have filled a register or a slot. */
struct origin_search {
    struct tracer *tracer;
    struct traced_frame *frame;
    struct storage storage;
    unsigned size;
    VECTOR(struct search_step) pending;
    struct map seen; /* from a node to the `added` that it was reached with */
    struct term result;
    bool has_result, varies, failed;
};

/* The value that is wanted is the one before `node`, plus `added`. */
struct search_step {
    const struct flow_node *node;
    uint64_t added;
};

/* All ways to the instruction must agree on the words. They may add different amounts, as a loop does. */
static void offer(struct origin_search *search, struct term term, uint64_t added)
{
    const struct term *known = &search->result;
    term.offset += added;
    if (!search->has_result)
        search->result = term;
    search->has_result = true;
    bool differs = term.offset != known->offset || term.index.scale != known->index.scale ||
                   !text_equal(term.index.text, known->index.text) ||
                   term.index.identity != known->index.identity;
    search->varies |= differs;
    search->failed |= !term_same_origin(known, &term);
}

static void go_on(struct origin_search *search, const struct flow_node *node, uint64_t added)
{
    struct map_entry *entry = map_add(&search->seen, &node->address, sizeof node->address);
    if (entry->value) {
        search->varies |= *(uint64_t *)entry->value != added;
        return;
    }
    entry->value = arena_copy_span(&search->tracer->arena, &added, sizeof added);
    *vector_add(&search->pending) = (struct search_step){node, added};
}

/* A callee may fill a temporary whose address it is given. */
static bool may_escape(const struct origin_search *search)
{
    int64_t slot;
    FOR_EACH (node, &search->frame->flow.nodes) {
        const struct move *move = node->moves.items;
        const struct arch *arch = search->tracer->process->arch;
        struct memory_operand operand = move->operand;
        if (operand.base == NO_REGISTER)
            operand.base = operand.index;
        if (node->moves.count && move->kind == MOVE_COMPUTE && move->reg != arch->sp &&
            move->reg != arch->fp && slot_of((struct trace_point){search->frame, node}, &operand, &slot) &&
            (uint64_t)search->storage.slot - (uint64_t)slot < LARGEST_TEMPORARY)
            return true;
    }
    return false;
}

static void cross_for_slot(struct origin_search *search, struct trace_point point, uint64_t added,
                           bool escapes)
{
    int64_t slot;
    FOR_EACH (move, &point.node->moves) {
        if (move->kind != MOVE_STORE || !slot_of(point, &move->operand, &slot))
            continue;
        uint64_t distance = (uint64_t)search->storage.slot - (uint64_t)slot;
        if (distance >= move->operand.size && -distance >= search->size)
            continue;
        if (distance || move->operand.size != search->size || move->reg == NO_REGISTER)
            search->failed = true;
        else
            offer(search, register_before(search->tracer, point, move->reg), added);
        return;
    }
    search->failed |= escapes && point.node->kind == INSTRUCTION_CALL;
    go_on(search, point.node, added);
}

/* The low half of a pointer is not that pointer. */
static struct term result_of(struct tracer *tracer, struct trace_point point, const struct move *move)
{
    struct term term = move->kind == MOVE_LOAD ? load(tracer, point, &move->operand)
                                               : operand_address(tracer, point, move->operand);
    if (move->operand.size < WORD && term.style != TERM_NUMBER)
        term = term_unknown(0);
    if (term.index.scale && !term.index.text && !term.index.identity && term.style == TERM_NUMBER)
        term.index.identity = point.node->address;
    return term;
}

static bool adds_constant(const struct move *move)
{
    const struct memory_operand *operand = &move->operand;
    return move->kind == MOVE_COMPUTE && operand->base == move->reg && operand->index == NO_REGISTER &&
           operand->size == WORD;
}

/* No code uses a register that a call has clobbered. So if there is another way, this call does not return.
 */
static void cross_for_register(struct origin_search *search, struct trace_point point, uint64_t added,
                               bool is_only_way)
{
    const struct arch *arch = search->tracer->process->arch;
    int reg = search->storage.reg;
    if (point.node->kind == INSTRUCTION_CALL && !(arch->callee_saved >> reg & 1)) {
        if (reg == arch->results[0])
            offer(search, call_result(search->tracer, point), added);
        else if (reg == arch->results[1])
            search->failed |= is_only_way;
        else if (is_only_way)
            go_on(search, point.node, added);
        return;
    }
    FOR_EACH (move, &point.node->moves) {
        if (move->kind == MOVE_STORE || move->reg != reg)
            continue;
        if (adds_constant(move))
            go_on(search, point.node, added + (uint64_t)move->operand.displacement);
        else
            offer(search, result_of(search->tracer, point, move), added);
        return;
    }
    if (point.node->moves.written >> reg & 1)
        offer(search, term_unknown(point.node->address), added);
    else
        go_on(search, point.node, added);
}

static void take_step(struct origin_search *search, struct search_step step, bool escapes)
{
    struct traced_frame *frame = search->frame;
    struct term variable;
    if (bindings_value(&frame->bindings, &search->tracer->arena, step.node->address, search->storage,
                       search->size, &variable)) {
        offer(search, variable, step.added);
        return;
    }
    struct flow_edges edges = flow_edges_to(&frame->flow, step.node);
    if (step.node->address == frame->flow.entry)
        offer(search, argument(search->tracer, frame, search->storage.reg), step.added);
    else if (!edges.count)
        search->failed = true;
    FOR_EACH (edge, &edges) {
        struct trace_point point = {frame, &frame->flow.nodes.items[edge->from]};
        search->failed |= search->tracer->steps++ > MOST_STEPS;
        if (search->failed)
            return;
        if (search->storage.reg == NO_REGISTER)
            cross_for_slot(search, point, step.added, escapes);
        else
            cross_for_register(search, point, step.added, edges.count == 1);
    }
}

static struct term value_before(struct tracer *tracer, struct trace_point point, struct storage storage,
                                unsigned size)
{
    if (!point.node || tracer->depth == MOST_NESTED_MOVES || tracer->steps > MOST_STEPS)
        return term_unknown(0);
    struct origin_search search = {tracer, point.frame, storage, size};
    bool escapes = storage.reg == NO_REGISTER && may_escape(&search);
    tracer->depth++;
    go_on(&search, point.node, 0);
    while (search.pending.count && !search.failed)
        take_step(&search, search.pending.items[--search.pending.count], escapes);
    tracer->depth--;
    vector_release(&search.pending);
    map_release(&search.seen);
    if (search.failed || !search.has_result || (search.varies && search.result.style == TERM_NUMBER))
        return term_unknown(point.node->address * MOST_REGISTERS + (uint64_t)storage.reg +
                            (uint64_t)storage.slot);
    if (search.varies)
        search.result.index = term_unknown(0).index;
    return search.result;
}

struct term trace_register(struct tracer *tracer, size_t frame, int reg)
{
    return register_before(tracer, point_of(tracer, frame), reg);
}

struct term trace_load(struct tracer *tracer, size_t frame, const struct memory_operand *operand)
{
    struct trace_point point = point_of(tracer, frame);
    return point.node ? load(tracer, point, operand) : term_unknown(0);
}

const char *trace_library_object(struct tracer *tracer, size_t frame, int reg)
{
    struct term address = trace_register(tracer, frame, reg);
    return library_object(tracer, &address);
}
