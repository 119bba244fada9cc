/* The moves of an aarch64 instruction. */
#include "analyzer/arch/arch.h"
#include "analyzer/arch/instruction_set.h"
#include "base/text.h"

#include <capstone.h>

static bool is_narrow(unsigned name)
{
    return name >= ARM64_REG_W0 && name <= ARM64_REG_W30;
}

static int register_of(unsigned name)
{
    if (is_narrow(name))
        return (int)(name - ARM64_REG_W0);
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return (int)(name - ARM64_REG_X0);
    if (name == ARM64_REG_X29 || name == ARM64_REG_X30)
        return name == ARM64_REG_X29 ? 29 : 30;
    return name == ARM64_REG_SP ? ARCH_AARCH64.sp : NO_REGISTER;
}

static void add_written(struct moves *moves, unsigned name)
{
    int number = register_of(name);
    if (number != NO_REGISTER)
        moves->written |= 1U << number;
}

static unsigned access_size(const cs_insn *decoded, unsigned name)
{
    if (text_ends_with(decoded->mnemonic, "b"))
        return 1;
    if (text_ends_with(decoded->mnemonic, "h"))
        return 2;
    if (is_narrow(name) || text_ends_with(decoded->mnemonic, "sw"))
        return 4;
    return name >= ARM64_REG_Q0 && name <= ARM64_REG_Q31 ? 16 : 8;
}

/* One register, or a pair. `memory` is the operand that follows them. */
static void add_transfers(const cs_insn *decoded, const cs_arm64_op *memory, struct moves *moves)
{
    static const char *const LOADS[] = {"ldr",  "ldur",  "ldp",  "ldar",  "ldrsw", "ldursw",
                                        "ldrb", "ldurb", "ldrh", "ldurh", NULL};
    const cs_arm64 *detail = &decoded->detail->arm64;
    bool stores = text_starts_with(decoded->mnemonic, "st");
    struct memory_operand operand = {register_of(memory->mem.base), register_of(memory->mem.index),
                                     1 << (memory->shift.value & 7), memory->mem.disp};
    if (detail->writeback)
        add_written(moves, memory->mem.base);
    for (const cs_arm64_op *each = detail->operands; each < memory; each++) {
        if (!stores)
            add_written(moves, each->reg);
        if (moves->count == COUNT_OF(moves->items) || (!stores && !text_among(decoded->mnemonic, LOADS)))
            continue;
        operand.size = access_size(decoded, each->reg);
        moves->items[moves->count++] =
            (struct move){stores ? MOVE_STORE : MOVE_LOAD, register_of(each->reg), operand};
        operand.displacement += operand.size;
    }
}

/* Adds a register or a constant, with its shift, to a sum that has no index yet. */
static bool add_term(struct memory_operand *sum, const cs_arm64_op *term, int sign)
{
    if (term->shift.value > 24 ||
        (term->shift.type != ARM64_SFT_INVALID && term->shift.type != ARM64_SFT_LSL))
        return false;
    if (term->type == ARM64_OP_IMM) {
        sum->displacement = (int64_t)((uint64_t)sign * ((uint64_t)term->imm << term->shift.value));
        return true;
    }
    sum->index = term->type == ARM64_OP_REG ? register_of(term->reg) : NO_REGISTER;
    sum->scale = sign * (1 << term->shift.value);
    return sum->index != NO_REGISTER;
}

static bool read_sum(const cs_insn *decoded, struct memory_operand *sum)
{
    static const char *const COPIES[] = {"mov", "movz", "adr", "adrp", "sxtw", NULL};
    const cs_arm64 *detail = &decoded->detail->arm64;
    const cs_arm64_op *operands = detail->operands;
    const char *name = decoded->mnemonic;
    *sum = (struct memory_operand){NO_REGISTER, NO_REGISTER, 1, .size = is_narrow(operands[0].reg) ? 4 : 8};
    if (text_equal(name, "sxtw"))
        sum->size = 4;
    if (detail->op_count == 2 && text_among(name, COPIES))
        return add_term(sum, &operands[1], 1);
    if (detail->op_count < 3 || operands[1].type != ARM64_OP_REG ||
        register_of(operands[1].reg) == NO_REGISTER)
        return false;
    if (text_equal(name, "lsl") || text_equal(name, "sbfiz") || text_equal(name, "ubfiz")) {
        sum->index = register_of(operands[1].reg);
        sum->scale = 1 << (operands[2].imm & 15);
        return operands[2].type == ARM64_OP_IMM && operands[2].imm < 16;
    }
    sum->base = register_of(operands[1].reg);
    if (text_equal(name, "sub"))
        return add_term(sum, &operands[2], -1);
    return text_equal(name, "add") && add_term(sum, &operands[2], 1);
}

/* Capstone's list of written registers is wrong for too many aarch64 instructions, so it is not used. */
void aarch64_moves(const cs_insn *decoded, struct moves *moves)
{
    static const char *const ONLY_READ[] = {"cmp", "cmn",  "tst", "ccmp", "ccmn", "cbz", "cbnz",
                                            "tbz", "tbnz", "br",  "blr",  "ret",  NULL};
    const cs_arm64 *detail = &decoded->detail->arm64;
    if (!detail->op_count || detail->operands[0].type != ARM64_OP_REG ||
        text_among(decoded->mnemonic, ONLY_READ))
        return;
    for (size_t i = 0; i < detail->op_count; i++)
        if (detail->operands[i].type == ARM64_OP_MEM) {
            add_transfers(decoded, &detail->operands[i], moves);
            return;
        }
    add_written(moves, detail->operands[0].reg);
    moves->items[0] = (struct move){MOVE_COMPUTE, register_of(detail->operands[0].reg)};
    moves->count = moves->items[0].reg != NO_REGISTER && read_sum(decoded, &moves->items[0].operand);
}
