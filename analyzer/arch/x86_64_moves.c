/* The moves of an x86-64 instruction. */
#include "analyzer/arch/instruction_set.h"
#include "analyzer/arch/x86_64_code.h"

/* A register or a constant becomes the address that has the same value. */
static bool read_operand(const struct x86_64_code *code, const ZydisDecodedOperand *from,
                         struct memory_operand *operand)
{
    if (from->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return x86_64_address(code, from, operand) && !operand->thread_relative;
    *operand = (struct memory_operand){NO_REGISTER, NO_REGISTER, 1, .size = from->size / 8U};
    if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        operand->size = code->head.operand_width / 8U;
        bool is_unsigned = code->head.mnemonic == ZYDIS_MNEMONIC_MOV && operand->size == 4;
        operand->displacement = is_unsigned ? (uint32_t)from->imm.value.u : from->imm.value.s;
        return true;
    }
    if (from->type == ZYDIS_OPERAND_TYPE_REGISTER)
        operand->base = x86_64_register(from->reg.value);
    return operand->base != NO_REGISTER;
}

/* An operation of the target register with a second operand, which `move` holds. */
static bool read_arithmetic(const struct x86_64_code *code, struct move *move)
{
    const ZydisDecodedOperand *operands = code->operands;
    ZydisMnemonic id = code->head.mnemonic;
    struct memory_operand *operand = &move->operand;
    int64_t constant = operand->displacement;
    bool by_constant = operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (id == ZYDIS_MNEMONIC_ADD && operands[1].type != ZYDIS_OPERAND_TYPE_MEMORY) {
        operand->index = operand->base;
        operand->base = move->reg;
    } else if (id == ZYDIS_MNEMONIC_SUB && by_constant) {
        *operand = (struct memory_operand){move->reg, NO_REGISTER, 1, -constant};
    } else if (id == ZYDIS_MNEMONIC_SHL && by_constant && constant >= 0 && constant < 24) {
        *operand = (struct memory_operand){NO_REGISTER, move->reg, 1 << constant};
    } else if (id == ZYDIS_MNEMONIC_IMUL && code->head.operand_count_visible == 3 &&
               operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
        *operand = (struct memory_operand){NO_REGISTER, operand->base, (int)operands[2].imm.value.s};
    } else {
        return false;
    }
    operand->size = operands[0].size / 8U;
    return true;
}

static bool read_move_to_register(const struct x86_64_code *code, struct move *move)
{
    const ZydisDecodedOperand *operands = code->operands;
    move->reg = x86_64_register(operands[0].reg.value);
    if (move->reg == NO_REGISTER || !read_operand(code, &operands[1], &move->operand))
        return false;
    switch (code->head.mnemonic) {
    case ZYDIS_MNEMONIC_LEA:
        move->operand.size = operands[0].size / 8U;
        return true;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        move->kind = operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY ? MOVE_LOAD : MOVE_COMPUTE;
        return true;
    default:
        return read_arithmetic(code, move);
    }
}

static bool read_move(const struct x86_64_code *code, struct move *move)
{
    const ZydisDecodedOperand *operands = code->operands;
    if (!code->head.operand_count || !(operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        return false;
    if (operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER)
        return read_move_to_register(code, move);
    bool copies =
        code->head.mnemonic == ZYDIS_MNEMONIC_MOV && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
    *move = (struct move){MOVE_STORE, copies ? x86_64_register(operands[1].reg.value) : NO_REGISTER};
    return read_operand(code, operands, &move->operand);
}

void x86_64_moves(const void *state, struct moves *moves)
{
    const struct x86_64_code *code = state;
    if (code->head.mnemonic == ZYDIS_MNEMONIC_PUSH || code->head.mnemonic == ZYDIS_MNEMONIC_CALL)
        return;
    moves->written = x86_64_written(code);
    moves->count = read_move(code, moves->items);
}
