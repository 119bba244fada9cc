/* Puts stacks and modules into the record, with their names, and says what was missing. */
#pragma once

#include "analyzer/forensics/crash.h"

/* Asks the second unwinder where our chain is incomplete, or always if `cross_check`; then folds the walk and
 * fills record.frames. */
void crash_describe_stack(struct crash *crash, bool cross_check);
/* Fills record.threads. */
void crash_describe_threads(struct crash *crash);
/* Fills record.modules. It comes last, when every module that a stack enters is known. */
void crash_describe_modules(struct crash *crash);
