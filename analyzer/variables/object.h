/* Where a variable is in one frame of a stack: DWARF's locations, with their lists, pieces and entry values.
 */
#pragma once

#include "analyzer/unwind/walk.h"
#include "analyzer/variables/scopes.h"

enum availability { VALUE_OPTIMIZED_OUT, VALUE_NOT_IN_CORE, VALUE_PRESENT };
enum { MOST_PIECED_BYTES = 256, VECTOR_SIZE = 16 };

/* A variable's bytes. They lie in memory, or have been gathered from registers and constants. */
struct object {
    bool in_memory;
    uint64_t address;
    uint8_t bytes[MOST_PIECED_BYTES];
    uint8_t availability[MOST_PIECED_BYTES];
};

struct stack_frame {
    struct process *process;
    const struct walk *walk;
    size_t index;
    struct cursor vectors; /* the vector registers, 16 bytes each, if they are known in this frame */
};

/* Fills a zeroed object. */
void object_locate(const struct stack_frame *frame, Dwarf_Die variable, struct object *object);
enum availability object_read(struct process *process, const struct object *object, uint64_t offset,
                              void *out, size_t size);
