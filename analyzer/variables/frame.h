/* The arguments and locals of a frame, for the record. */
#pragma once

#include "analyzer/variables/object.h"
#include "record/record.h"

/* `places` are the record's frames for this one: its inlined calls, innermost first, and then itself.
 * `budget` is how many more variables the record may get. */
void frame_describe_variables(const struct stack_frame *frame, struct record *record, struct frame *places,
                              size_t count, size_t *budget);
