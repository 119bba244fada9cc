/* Which memory a specimen keeps. The choice uses the core alone, because the symbols may come later. */
#pragma once

#include "analyzer/process/memory.h"

/* Appends ranges of addresses, which may overlap and may not be in the core. Those that a record quotes or
 * that identify a module also go to `verbatim`.
 * Returns whether the crash may be a hang, so that it has chosen from all threads and not only the first. */
bool select_specimen_memory(struct process *process, range_list *memory, range_list *verbatim);
