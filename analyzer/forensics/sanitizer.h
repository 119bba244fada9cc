/* What a sanitizer reported before it aborted the program. */
#pragma once

#include "analyzer/forensics/crash.h"

/* Sets the message to the report's summary. For a leak, it also puts the stack of the allocation in place
 * of the walk, which only shows the program's exit. */
void sanitizer_read_report(struct crash *crash);
/* Appends the memory that this would read, judging by the core alone. */
void sanitizer_memory(struct process *process, uint64_t sp, range_list *memory);
