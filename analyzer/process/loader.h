/* What the dynamic loader keeps in the process: dynamic sections, symbols, and its list of what it loaded. */
#pragma once

#include "analyzer/process/process.h"

/* The run-time address of a module's symbol, or 0. It tries the core's own copy of the dynamic symbols before
 * the binary. */
uint64_t module_variable(struct process *process, struct module *module, const char *name);
/* The value of an entry of the module's dynamic section, or 0. */
uint64_t module_dynamic_entry(struct process *process, const struct module *module, int64_t tag);

/* The address of the list's head, struct r_debug, or 0. */
uint64_t loader_head(struct process *process);
enum { FIRST_LINK_AT = 8, LOADER_HEAD_SIZE = 48 };

/* The public part of struct link_map. */
struct link_entry {
    uint64_t bias, name, dynamic, next, previous;
};

struct loader_link {
    uint64_t address;
    struct link_entry entry;
};
typedef VECTOR(struct loader_link) link_list;

/* Appends the list, as far as it is whole. */
void loader_links(struct process *process, link_list *links);
