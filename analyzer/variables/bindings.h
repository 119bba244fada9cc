/* Which of the user's variables each register and stack slot of one frame holds, from place to place in its
 * function. Only the variables that are in scope where the frame stands are considered. */
#pragma once

#include "analyzer/variables/scopes.h"
#include "analyzer/variables/term.h"

/* A register, or a slot on the stack. */
struct storage {
    int reg;      /* NO_REGISTER for a slot */
    int64_t slot; /* from the CFA */
};

struct binding;
struct bindings {
    struct process *process;
    struct scopes scopes;
    size_t frame;
    int64_t height;       /* the CFA minus the stack pointer where the frame stands; 0 if unknown */
    size_t user_function; /* the innermost that is no library's */
    VECTOR(struct binding) list;
};

/* `address` is where the frame stands. Set `process`, `frame` and `height` first. */
void bindings_read(struct bindings *bindings, uint64_t address);
void bindings_release(struct bindings *bindings);

/* The slot that a register plus a displacement is, at an instruction. False unless the register marks the
 * frame. */
bool bindings_slot(const struct bindings *bindings, uint64_t at, int base, int64_t displacement,
                   int64_t *slot);
/* What `size` bytes of storage hold just before an instruction. False unless that is a variable. */
bool bindings_value(const struct bindings *bindings, struct arena *arena, uint64_t at, struct storage storage,
                    unsigned size, struct term *value);
/* The address of a slot, as that of the variable that it is part of. */
bool bindings_address(const struct bindings *bindings, uint64_t at, int64_t slot, struct term *address);

/* Whether the real function at an address belongs to the language's library. */
bool code_is_standard_library(struct process *process, uint64_t address);
