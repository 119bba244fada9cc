/* Puts Python's frames among the native ones. */
#pragma once

#include "analyzer/runtimes/python/frames.h"

/* Whether a native frame is known by its name to be of the interpreter's loop. */
bool python_is_evaluation(struct process *process, const struct walked_frame *frame);

/* Each Python frame takes the place of the native frame that runs it. The interpreter's frames that only lead
 * from one Python frame to the next are left out. */
void python_merge(struct process *process, const struct python_release *release,
                  const struct python_stack *stack, struct walk *walk);
