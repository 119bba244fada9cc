#include "analyzer/variables/flow.h"

enum { MOST_NODES = 1 << 16, MOST_PARTS = 64 };

static void read_part(struct process *process, uint64_t start, uint64_t end, struct flow *flow)
{
    uint64_t linked;
    const struct build *build = build_at(process, start, &linked);
    struct cursor code = elf_file_at(build ? build->files.binary : NULL, linked, 0);
    struct instruction next;
    for (uint64_t at = start; at < end && flow->nodes.count < MOST_NODES; at += next.length) {
        if (!code.left || !instruction_decode(process->decoder, process->arch, code.at, code.left, at, &next))
            return;
        *vector_add(&flow->nodes) = (struct flow_node){at, at + next.length, next.kind, next.target,
                                                       instruction_moves(process->decoder)};
        cursor_take(&code, next.length);
    }
}

/* Compilers list the part with the entry first. */
static void read_parts(struct process *process, uint64_t bias, Dwarf_Die function, struct flow *flow)
{
    Dwarf_Addr base, start, end;
    ptrdiff_t at = 0;
    for (int part = 0; part < MOST_PARTS && (at = dwarf_ranges(&function, at, &base, &start, &end)) > 0;
         part++) {
        if (!part)
            flow->entry = start + bias;
        read_part(process, start + bias, end + bias, flow);
    }
    vector_sort(&flow->nodes, by_leading_key);
}

/* Padding that follows a jump never runs, unless something jumps to it. */
static void add_edges(struct flow *flow)
{
    const struct flow_node *nodes = flow->nodes.items;
    GUARD(free) bool *is_target = must_allocate(flow->nodes.count + 1, sizeof *is_target);
    for (size_t i = 0; i < flow->nodes.count; i++) {
        const struct flow_node *target = flow_node_at(flow, nodes[i].target);
        bool jumps = nodes[i].kind == INSTRUCTION_JUMP || nodes[i].kind == INSTRUCTION_BRANCH;
        if (jumps)
            *vector_add(&flow->edges) = (struct flow_edge){nodes[i].target, i};
        if (jumps && target)
            is_target[target - nodes] = true;
    }
    bool goes_on = false;
    for (size_t i = 0; i < flow->nodes.count; i++) {
        enum instruction_kind kind = nodes[i].kind;
        if (kind == INSTRUCTION_NOTHING)
            goes_on |= is_target[i] || nodes[i].address == flow->entry;
        else
            goes_on = kind != INSTRUCTION_JUMP && kind != INSTRUCTION_RETURN && kind != INSTRUCTION_HALT &&
                      kind != INSTRUCTION_TRAP;
        if (goes_on)
            *vector_add(&flow->edges) = (struct flow_edge){nodes[i].end, i};
    }
    vector_sort(&flow->edges, by_leading_key);
}

void flow_read(struct process *process, uint64_t address, Dwarf_Die function, struct flow *flow)
{
    uint64_t linked, start, end;
    struct build *build = build_at(process, address, &linked);
    uint64_t bias = address - linked;
    if (function.addr) {
        read_parts(process, bias, function, flow);
    } else if (build && build_function(build, linked, &start, &end)) {
        read_part(process, start + bias, end + bias, flow);
        const struct unwind_rule *rule = build_rule(build, start);
        if (rule && rule->cfa_register == process->arch->sp &&
            rule->cfa_offset == (int64_t)call_pushes(process->arch))
            flow->entry = start + bias;
    }
    add_edges(flow);
}

void flow_release(struct flow *flow)
{
    vector_release(&flow->nodes);
    vector_release(&flow->edges);
}

const struct flow_node *flow_node_at(const struct flow *flow, uint64_t address)
{
    const struct flow_node *node = vector_floor(&flow->nodes, address);
    return node && address < node->end ? node : NULL;
}

static struct flow_edges edges_to(const struct flow *flow, uint64_t address)
{
    const struct flow_edge *last = vector_floor(&flow->edges, address);
    struct flow_edges edges = {last ? last + 1 : NULL};
    while (last && edges.items > flow->edges.items && edges.items[-1].to == address) {
        edges.items--;
        edges.count++;
    }
    return edges;
}

/* Code that nothing else leads to is a case of a switch. */
struct flow_edges flow_edges_to(const struct flow *flow, const struct flow_node *node)
{
    struct flow_edges edges = edges_to(flow, node->address);
    return edges.count || node->address == flow->entry ? edges : edges_to(flow, 0);
}
