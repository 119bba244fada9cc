/* What a function's machine code says of its frame: how deep the stack is at each instruction, whom it calls
 * and where it jumps to. Call frame information stops following the stack pointer once a frame pointer is
 * set; this does not, which is what makes a slip visible. Addresses are link-time addresses. */
#pragma once

#include "analyzer/symbols/build.h"

#define LARGEST_FUNCTION (256 * KIB)

/* Heights are the CFA minus the stack pointer; 0 is unknown. */
struct shape_call {
    uint64_t returns_to;
    uint64_t target; /* 0 if it is indirect */
    int64_t height;
};

/* A jump out of the function, or through a pointer. */
struct shape_exit {
    uint64_t from, to;
};

struct shape_level {
    uint64_t from;
    int64_t height;
};

struct shape {
    uint64_t start, end;
    bool is_complete;   /* every instruction was decoded */
    bool is_entry;      /* and not the cold part of another function */
    bool falls_through; /* into the code after it, as assembly may */
    bool sets_frame_pointer;
    bool needs_alignment; /* it calls through a pointer or into another module, or spills vectors */
    struct {
        const struct shape_level *items;
        size_t count;
    } levels;
    struct {
        const struct shape_call *items;
        size_t count;
    } calls;
    struct {
        const struct shape_exit *items;
        size_t count;
    } exits, indirect_exits;
};

/* Of the function around an address; NULL without its code or its bounds. Kept with the build. */
const struct shape *shape_of(struct build *build, struct instruction_decoder *decoder, uint64_t address);
int64_t shape_height(const struct shape *shape, uint64_t address);

/* If `address` is a stub of the procedure linkage table: the slot that it jumps through. Else 0. */
uint64_t stub_slot(struct build *build, struct instruction_decoder *decoder, uint64_t address);
