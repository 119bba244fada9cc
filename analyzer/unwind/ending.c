#include "analyzer/unwind/ending.h"

/* A function that only ends the process is short. */
enum { MOST_STEPS = 1500, NO_STEP = -1 };

struct code_step {
    uint64_t address;
    int next[2];
    bool is_call, is_in_loop;
};

/* The instructions that can be reached from the entries, which are its first steps. */
struct flow_graph {
    struct build *build;
    struct instruction_decoder *decoder;
    const struct ending_question *question;
    VECTOR(struct code_step) steps;
    struct map by_address;
    int entries, site;
};

static int step_at(struct flow_graph *graph, uint64_t address)
{
    struct map_entry *entry = map_add(&graph->by_address, &address, sizeof address);
    if (!entry->value) {
        entry->value = arena_allocate(&graph->by_address.keys, 1, sizeof(int));
        *(int *)entry->value = (int)graph->steps.count;
        *vector_add(&graph->steps) = (struct code_step){address, {NO_STEP, NO_STEP}};
    }
    return *(int *)entry->value;
}

static bool has_left_inlined_call(const struct ending_question *question, uint64_t address)
{
    FOR_EACH (range, &question->inlined)
        if (address - range->offset < range->size)
            return false;
    return question->inlined.count > 0;
}

/* A compiler puts nothing after a call that it knows not to return. */
static bool is_last_of_function(struct build *build, uint64_t address, uint64_t next)
{
    uint64_t start, end;
    return build_function(build, address, &start, &end) && next >= end;
}

/* Adds what follows a step. False if the code may come back to its caller there. */
static bool follow_step(struct flow_graph *graph, int index)
{
    const struct ending_question *question = graph->question;
    uint64_t address = graph->steps.items[index].address;
    struct cursor code = elf_file_at(graph->build->files.binary, address, 0);
    struct instruction instruction;
    if (code.failed ||
        !instruction_decode(graph->decoder, graph->build->arch, code.at, code.left, address, &instruction))
        return false;
    enum instruction_kind kind = instruction.kind;
    uint64_t next = address + instruction.length;
    if (question->site - address < instruction.length)
        graph->site = index;
    if ((graph->site == index && question->site_is_fatal) || kind == INSTRUCTION_HALT ||
        kind == INSTRUCTION_TRAP)
        return true;
    if (kind == INSTRUCTION_RETURN || (kind == INSTRUCTION_CALL && has_left_inlined_call(question, address)))
        return question->declared;
    bool jumps = kind == INSTRUCTION_JUMP || kind == INSTRUCTION_BRANCH;
    if (jumps && !instruction.target)
        return false;
    bool stops = kind == INSTRUCTION_JUMP ||
                 (kind == INSTRUCTION_CALL && is_last_of_function(graph->build, address, next));
    int taken = jumps ? step_at(graph, instruction.target) : NO_STEP;
    int following = stops ? NO_STEP : step_at(graph, next);
    graph->steps.items[index] = (struct code_step){address, {following, taken}, kind == INSTRUCTION_CALL};
    return true;
}

/* Whether a path of one step or more leads from `from` to `to`. With `around_loops` it may pass no call that
 * is in a loop. */
static bool reaches(const struct flow_graph *graph, int from, int to, bool around_loops)
{
    bool seen[MOST_STEPS] = {0};
    int pending[MOST_STEPS + 1] = {from}, count = 1;
    while (count) {
        const struct code_step *step = &graph->steps.items[pending[--count]];
        for (size_t i = 0; i < COUNT_OF(step->next) && !(around_loops && step->is_in_loop); i++) {
            int next = step->next[i];
            if (next == to)
                return true;
            if (next != NO_STEP && !seen[next]) {
                seen[next] = true;
                pending[count++] = next;
            }
        }
    }
    return false;
}

/* A loop that flushes logs on the way to abort() leads there, and is skipped when there is nothing to flush.
 * A service's main loop is not. */
static bool may_stay_in_loop(struct flow_graph *graph)
{
    for (int i = 0; i < (int)graph->steps.count; i++) {
        struct code_step *step = &graph->steps.items[i];
        step->is_in_loop = step->is_call && reaches(graph, i, i, false);
        if (step->is_in_loop && (i == graph->site || !reaches(graph, i, graph->site, false)))
            return true;
    }
    for (int entry = 0; entry < graph->entries; entry++)
        if (entry == graph->site || reaches(graph, entry, graph->site, true))
            return false;
    return true;
}

bool code_only_ends(struct build *build, struct instruction_decoder *decoder,
                    const struct ending_question *question)
{
    struct flow_graph graph = {build, decoder, question, .site = NO_STEP};
    if (question->entry)
        step_at(&graph, question->entry);
    FOR_EACH (range, &question->inlined)
        step_at(&graph, range->offset);
    graph.entries = (int)graph.steps.count;
    bool ends = true;
    for (int i = 0; ends && i < (int)graph.steps.count; i++)
        ends = follow_step(&graph, i) && graph.steps.count <= MOST_STEPS;
    ends = ends && graph.site != NO_STEP && !may_stay_in_loop(&graph);
    vector_release(&graph.steps);
    map_release(&graph.by_address);
    return ends;
}
