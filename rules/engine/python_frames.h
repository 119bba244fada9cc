/* What signatures make of Python's frames, and of the native frames among them. */
#pragma once

#include "record/record.h"

/* The name of a frame that has a function, as signatures and lists spell it. Python's is "module:function",
 * since every script has a "main" and a "<module>". It is the frame's own text, or lives in the arena. */
const char *frame_source_name(struct arena *arena, const struct frame *frame);

/* Whether it is a Python frame of an installed package. */
bool python_is_installed(const struct frame *frame);
/* Whether a Python frame is a comprehension's, which later releases inline, or that of the script which an
 * installer writes to start a package. */
bool python_adds_nothing(const struct frame *frame);

/* Where there is Python code to name a crash after, a native extension counts as a shared library. */
void python_judge_extensions(frame_list *frames);
