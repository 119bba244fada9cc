/* One machine instruction, reduced to what the forensics ask of it. */
#pragma once

#include "base/common.h"

struct arch;

enum instruction_kind {
    INSTRUCTION_OTHER,
    INSTRUCTION_CALL,
    INSTRUCTION_JUMP,
    INSTRUCTION_BRANCH, /* conditional */
    INSTRUCTION_RETURN,
    INSTRUCTION_HALT, /* glibc's abort ends here when its signal is ignored */
    INSTRUCTION_TRAP,
    INSTRUCTION_DIVIDE,
    INSTRUCTION_NOTHING, /* padding, or a landing mark */
};

/* The address is base + index * scale + displacement. A pc-relative one is resolved already. */
struct memory_operand {
    int base, index; /* DWARF numbers, or NO_REGISTER */
    int scale;
    int64_t displacement;
    unsigned size;
    bool writes, thread_relative;
    bool implicit; /* the stack slot of a push, pop, call or return */
};

enum stack_effect {
    STACK_MOVED,   /* by `stack_change`, which may be 0 */
    STACK_LOST,    /* by an amount that the code alone does not tell */
    STACK_FROM_FP, /* set to the frame pointer plus `stack_change` */
    STACK_TO_FP,   /* copied to the frame pointer */
};

struct instruction {
    enum instruction_kind kind;
    unsigned length;
    uint64_t target; /* of a direct call or jump; else 0 */
    int source;      /* the register that holds an indirect target; else NO_REGISTER */

    struct memory_operand memory[2];
    size_t memory_count;
    bool memory_complete; /* it can touch nothing but `memory` */
    unsigned alignment;   /* that it demands of its operand, or 0 */
    bool universal;       /* every CPU of the architecture has it */

    enum stack_effect stack_effect;
    int64_t stack_change;
};

enum { LONGEST_INSTRUCTION = 15, INSTRUCTION_TEXT_SIZE = 128 };

/* Holds the state of an architecture's disassembler. */
struct instruction_decoder;
struct instruction_decoder *decoder_new(void);
void decoder_free(struct instruction_decoder *decoder);

/* False if the bytes, which lie at `address`, start no instruction that the disassembler knows. */
bool instruction_decode(struct instruction_decoder *decoder, const struct arch *arch, const uint8_t *bytes,
                        size_t size, uint64_t address, struct instruction *instruction);

/* Of the instruction that the decoder decoded last. */
const char *instruction_text(const struct instruction_decoder *decoder, char text[INSTRUCTION_TEXT_SIZE]);
