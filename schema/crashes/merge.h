/* Two copies of one crash. */
#pragma once

#include "record/record.h"

/* Makes `record` the best of itself and `stored`, and says whether it kept its own analysis.
 *
 * The analysis (stack, registers, features, ...) comes whole from one copy: the less truncated, then the one
 * with better symbols, then the newer analyzer's, then the one that names more frames, then the stored one.
 * The time, host, CPU and CPU model each come from the better origin; between equals the stored one stays,
 * unless the user gave both (path pattern, sidecar, flag), which is a correction. Labels are united. */
bool record_merge(struct record *record, const struct record *stored);
