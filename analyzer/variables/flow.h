/* One function's instructions, and which of them can run just before each. Addresses are run-time addresses.
 */
#pragma once

#include "analyzer/arch/moves.h"
#include "analyzer/variables/scopes.h"

struct flow_node {
    uint64_t address, end;
    enum instruction_kind kind;
    uint64_t target;
    struct moves moves;
};

struct flow_edge {
    uint64_t to;
    size_t from; /* an index of `nodes` */
};

struct flow {
    VECTOR(struct flow_node) nodes; /* by address */
    VECTOR(struct flow_edge) edges; /* by `to`, which is 0 for a jump through a table */
    uint64_t entry;                 /* 0 if these are only the cold part of a function */
};

/* Fills a zeroed flow with the function around an address, as far as its code decodes. `function` is its DIE,
 * if it has one, which also knows the parts that the compiler set aside. */
void flow_read(struct process *process, uint64_t address, Dwarf_Die function, struct flow *flow);
void flow_release(struct flow *flow);
#define flow_release_guard flow_release

/* The instruction that holds an address, or NULL. */
const struct flow_node *flow_node_at(const struct flow *flow, uint64_t address);

struct flow_edges {
    const struct flow_edge *items;
    size_t count;
};
/* None for the entry, and for code that only an exception leads to. */
struct flow_edges flow_edges_to(const struct flow *flow, const struct flow_node *node);
