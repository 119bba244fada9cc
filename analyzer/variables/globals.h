/* The variables that have a fixed address. Addresses here are run-time addresses. */
#pragma once

#include "analyzer/variables/scopes.h"
#include "analyzer/variables/term.h"

/* The value of `size` bytes at a constant address, to which an index may have been added. */
struct term global_load(struct process *process, struct arena *arena, const struct scopes *scopes,
                        struct term address, unsigned size);
/* That address, as one in the variable that holds it. False if the function's unit does not know one. */
bool global_address(struct process *process, struct arena *arena, const struct scopes *scopes,
                    struct term *address);

/* The symbol of the object that starts at an address, or NULL. */
const char *global_name(struct process *process, struct arena *arena, uint64_t address);
/* The name of the function that a call went to, or NULL if it went through a pointer. */
const char *global_callee_name(struct process *process, struct arena *arena, uint64_t returns_to);
