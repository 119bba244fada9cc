/* An x86-64 instruction as Zydis gives it. Capstone is not used here, as it knows only part of AVX-512, which
 * glibc's string functions use wherever the CPU has it. */
#pragma once

#include "analyzer/arch/x86_64.h"

#include <Zydis/Zydis.h>

struct x86_64_code {
    ZydisDecoder decoder;
    uint64_t address;
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* those that its text shows come first */
};

/* The general register that a name is the whole or a part of, or NO_REGISTER. */
int x86_64_register(ZydisRegister name);

/* A bit for each general register that the instruction may change. */
uint32_t x86_64_written(const struct x86_64_code *code);

/* False for addressing that we do not model: %gs, 32-bit addresses, vector indexes. */
bool x86_64_address(const struct x86_64_code *code, const ZydisDecodedOperand *from,
                    struct memory_operand *operand);
