/* Follows a value backwards through the machine code until it meets a variable of the user's, and spells the
 * way from there with the types. Where it comes to an argument of a library's function, it goes on in the
 * caller. It reads the code and the debug info, and none of the process's data. */
#pragma once

#include "analyzer/unwind/walk.h"
#include "analyzer/variables/term.h"

enum { MOST_TRACED_FRAMES = 8 };

struct tracer;
struct tracer *tracer_new(struct process *process, const struct walk *walk);
/* Frees the text of its terms too. */
void tracer_free(struct tracer *tracer);
DEFINE_GUARD(struct tracer *, tracer_free)

/* These give a value just before the instruction at which a frame stands: the call, in all but the first. */
struct term trace_register(struct tracer *tracer, size_t frame, int reg);
struct term trace_load(struct tracer *tracer, size_t frame, const struct memory_operand *operand);
/* The lock or other object of a library's class that a register points at, or NULL. */
const char *trace_library_object(struct tracer *tracer, size_t frame, int reg);

/* The outermost frame that the answers so far depend on. */
size_t tracer_reach(const struct tracer *tracer);
