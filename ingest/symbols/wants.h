/* Which symbols a record is short of. */
#pragma once

#include "record/record.h"

/* Whether names are lacking: a binary was not found, or a frame has no name. The C and C++ runtimes count
 * only when they were not found, since few machines have their debug info. */
bool record_lacks_names(const struct record *record);
/* Whether it is this module that lacks them. */
bool module_lacks_names(const struct record *record, const struct record_module *module);
/* Whether that, or the lines of some module other than those runtimes. */
bool record_lacks_lines(const struct record *record);
