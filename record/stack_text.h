/* How a stack is worded, for the terminal, the pages, CI's reports and traces. */
#pragma once

#include "base/buffer.h"
#include "record/record.h"

struct stack_line {
    const struct frame *frame;
    uint64_t number;     /* counts the omitted frames of a recursion too */
    const char *name;    /* a long one loses its template arguments; never NULL */
    const char *address; /* "leaf+0x26f0", or NULL */
    const char *reason;  /* why the signature passed over it, or NULL */
    /* Where a run of library frames starts: its length, and a phrase that can stand in its place. */
    size_t fold_length;
    const char *fold_summary;
};

/* A line for each frame, in `arena`. Only frames that the rules have judged are folded or have a reason. */
struct stack_line *stack_lines(struct arena *arena, const frame_list *frames);

/* Appends up to `most` indented lines that are safe for a terminal. A star marks the signature's frames. */
void stack_append_text(struct buffer *out, const frame_list *frames, size_t most, bool fold);
