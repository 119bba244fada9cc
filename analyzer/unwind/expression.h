/* The DWARF expressions that call frame information uses. */
#pragma once

#include "analyzer/process/memory.h"

/* Gives the value on top of the stack. `is_value` tells whether that is the answer itself, and not the
 * address of it. False if it needs something unknown, or takes too many steps. */
bool expression_evaluate(struct process *process, const struct expression *expression,
                         const struct registers *registers, uint64_t cfa, uint64_t *result, bool *is_value);
