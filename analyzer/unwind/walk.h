/* A thread's stack, from some registers outwards, as addresses. */
#pragma once

#include "analyzer/unwind/arrival.h"

enum { MOST_WALKED_FRAMES = 1 << 20, MOST_SIGNAL_FRAMES = 64 };

struct walked_frame {
    uint64_t pc;                                 /* 0: a frame that is known to be there, and no more */
    uint64_t sp;                                 /* 0 unless it is exact */
    uint64_t omitted;                            /* frames of a recursion that are left out after this one */
    const struct interpreted_frame *interpreted; /* if set, `pc` only tells one place from another */
    const char *imported_name; /* of a function whose module is missing, as its caller knows it */
    enum trust trust;
    uint16_t registers; /* one more than their index in the walk's; 0 if they are not kept */
    bool interrupted;
    bool is_dying;      /* a language runtime's own way to end the process, so that it never returns */
    bool has_left;      /* by a tail call, so that nothing of it is on the stack */
    bool function_only; /* the pc is the function's start, and not the place in it */
};

/* An address inside the frame's current instruction. */
static inline uint64_t walked_pc(const struct walked_frame *frame)
{
    return frame->pc - (frame->pc && !frame->interrupted && !frame->function_only);
}

struct walk {
    VECTOR(struct walked_frame) frames;
    VECTOR(struct registers) registers;
    VECTOR(struct signal_frame) signals; /* those of running handlers, innermost first */
    struct arrival arrival;              /* of the first frame */
    struct slip slip;                    /* the innermost */
    bool return_slot_damaged;
    bool uncounted; /* more frames are left out than `omitted` says */
    enum chain_end end;
};

/* Fills a zeroed walk. */
void walk_stack(struct process *process, const struct registers *registers, struct walk *walk);
void walk_release(struct walk *walk);
#define walk_release_guard walk_release

/* How many frames there are, the omitted ones too. */
uint64_t walk_depth(const struct walk *walk);

/* What is sure of a frame's registers; NULL if nothing is. They are kept for the innermost frames. */
const struct registers *walk_registers(const struct walk *walk, size_t frame);
bool walk_cfa(struct process *process, const struct walk *walk, size_t frame, uint64_t *cfa);
