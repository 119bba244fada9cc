/* The thunks with which compilers guard indirect branches against Spectre. A retpoline is a jump through a
 * register that ends in `ret`, and a return thunk is a return that begins with a jump. */
#pragma once

#include "analyzer/arch/arch.h"

enum { LONGEST_THUNK = 48, RETPOLINE_STORE_SIZE = 4 };

/* Makes an instruction read as the plain branch that it stands for, if it leads into a thunk or is the start
 * of one. `own` and `target` are the code from it on, and from its target on. */
void thunk_see_through(const struct arch *arch, struct cursor own, struct cursor target,
                       struct instruction *instruction);
/* The register that the retpoline at the start of `code` jumps through, or NO_REGISTER. */
int thunk_register(const struct arch *arch, struct cursor code);
/* The same for the end of one: the store of its target, and then its `ret`. */
int thunk_ending_register(const struct arch *arch, struct cursor code);
