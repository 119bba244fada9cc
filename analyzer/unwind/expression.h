/* The DWARF expressions that call frame information and variables' locations use. */
#pragma once

#include "analyzer/process/memory.h"

/* Gives the value on top of the stack. `is_value` tells whether that is the answer itself, and not the
 * address of it. False if it needs something unknown, or takes too many steps. */
bool expression_evaluate(struct process *process, const struct expression *expression,
                         const struct registers *registers, uint64_t cfa, uint64_t *result, bool *is_value);

/* Variables' locations have operations that need the debug info. `perform` gives the value that such an
 * operation pushes; for a conversion, `value` comes with the one that was popped. */
struct expression_extension {
    bool (*perform)(void *context, const Dwarf_Op *operation, uint64_t *value);
    void *context;
    bool lacked_memory; /* that was why it failed */
};
bool expression_evaluate_extended(struct process *process, const struct expression *expression,
                                  const struct registers *registers, struct expression_extension *extension,
                                  uint64_t *result, bool *is_value);

/* The low bits of a word, widened again. `bits` is 1 to 64. */
static inline uint64_t integer_of_width(uint64_t word, unsigned bits, bool is_signed)
{
    word <<= 64 - bits;
    return is_signed ? (uint64_t)((int64_t)word >> (64 - bits)) : word >> (64 - bits);
}
