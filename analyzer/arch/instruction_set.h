/* What an architecture provides for instruction.h and moves.h. */
#pragma once

#include "analyzer/arch/moves.h"

struct instruction_set {
    void *(*open)(void); /* NULL if its library refuses */
    void (*close)(void *state);
    /* Fills in an instruction that is zeroed but for `source`. */
    bool (*decode)(void *state, const uint8_t *bytes, size_t size, uint64_t address,
                   struct instruction *instruction);
    /* These two are of the instruction that was decoded last. */
    void (*moves)(const void *state, struct moves *moves);
    void (*text)(const void *state, char text[INSTRUCTION_TEXT_SIZE]);
};

extern const struct instruction_set X86_64_INSTRUCTIONS, AARCH64_INSTRUCTIONS;

void x86_64_moves(const void *state, struct moves *moves);
struct cs_insn;
void aarch64_moves(const struct cs_insn *decoded, struct moves *moves);
