/* Identical code folding leaves one copy of the code for several functions. */
#pragma once

#include "analyzer/forensics/crash.h"

/* The source of a frame in such code: that of the twin which its caller called. Where that is unknown, the
 * record says so for a frame near the top of the faulting stack. */
struct location crash_locate_twin(struct crash *crash, const struct walk *walk,
                                  const struct walked_frame *frame, struct location shared);
