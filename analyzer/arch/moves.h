/* Where an instruction's results come from, as far as following a pointer backwards needs to know. */
#pragma once

#include "analyzer/arch/instruction.h"

struct move {
    enum {
        MOVE_COMPUTE, /* the register gets the operand's address, which covers copies, sums and constants */
        MOVE_LOAD,
        MOVE_STORE,
    } kind;
    int reg; /* NO_REGISTER in a store of anything but a general register */
    struct memory_operand operand;
};

struct moves {
    uint32_t written; /* a bit for each general register that changes, whether or not a move tells how */
    struct move items[2];
    size_t count;
};

/* Of the instruction that the decoder decoded last. */
struct moves instruction_moves(const struct instruction_decoder *decoder);
