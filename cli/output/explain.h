/* One crash, laid out for an engineer at a terminal. */
#pragma once

#include "rules/ruleset.h"

/* Prints the verdict, the evidence, the stack, the faulting instruction and the red zone on stdout. */
void explain_crash(const struct record *record, const struct ruleset *ruleset);
