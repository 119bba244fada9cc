/* The moves of an x86-64 instruction. */
#include "analyzer/arch/moves.h"
#include "analyzer/arch/x86_64.h"
#include "base/text.h"

#include <capstone.h>

/* The general register that a name is the whole or a part of. */
static int register_of(unsigned name)
{
#define LETTERED(x)                                                                      \
    {                                                                                    \
        X86_REG_R##x##X, X86_REG_E##x##X, X86_REG_##x##X, X86_REG_##x##L, X86_REG_##x##H \
    }
#define POINTER(x)                                              \
    {                                                           \
        X86_REG_R##x, X86_REG_E##x, X86_REG_##x, X86_REG_##x##L \
    }
#define NUMBERED(n)                                                     \
    {                                                                   \
        X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B \
    }
    static const uint8_t NAMES[X86_REGISTERS][5] = {LETTERED(A),  LETTERED(D),  LETTERED(C),  LETTERED(B),
                                                    POINTER(SI),  POINTER(DI),  POINTER(BP),  POINTER(SP),
                                                    NUMBERED(8),  NUMBERED(9),  NUMBERED(10), NUMBERED(11),
                                                    NUMBERED(12), NUMBERED(13), NUMBERED(14), NUMBERED(15)};
    const uint8_t *found = name && name <= UINT8_MAX ? memchr(NAMES, (int)name, sizeof NAMES) : NULL;
    return found ? (int)((size_t)(found - (const uint8_t *)NAMES) / sizeof *NAMES) : NO_REGISTER;
}

static void add_written(struct moves *moves, unsigned name)
{
    int number = register_of(name);
    if (number != NO_REGISTER)
        moves->written |= 1U << number;
}

/* A register or a constant becomes the address that has the same value. */
static bool read_operand(const cs_insn *decoded, const cs_x86_op *from, struct memory_operand *operand)
{
    *operand = (struct memory_operand){NO_REGISTER, NO_REGISTER, 1, .size = from->size};
    if (from->type == X86_OP_IMM) {
        operand->displacement = from->imm;
        return true;
    }
    if (from->type == X86_OP_REG) {
        operand->base = register_of(from->reg);
        return operand->base != NO_REGISTER;
    }
    operand->base = register_of(from->mem.base);
    operand->index = register_of(from->mem.index);
    operand->scale = from->mem.scale;
    operand->displacement = from->mem.disp;
    if (from->mem.base == X86_REG_RIP)
        operand->displacement = (int64_t)((uint64_t)from->mem.disp + decoded->address + decoded->size);
    return from->mem.segment == X86_REG_INVALID && (!from->mem.index || operand->index != NO_REGISTER);
}

/* An operation of the target register with a second operand, which `move` holds. */
static bool read_arithmetic(const cs_insn *decoded, struct move *move)
{
    const cs_x86 *detail = &decoded->detail->x86;
    struct memory_operand *operand = &move->operand;
    int64_t constant = operand->displacement;
    bool by_constant = detail->operands[1].type == X86_OP_IMM && constant == (int32_t)constant;
    if (decoded->id == X86_INS_ADD && detail->operands[1].type != X86_OP_MEM) {
        operand->index = operand->base;
        operand->base = move->reg;
    } else if (decoded->id == X86_INS_SUB && by_constant) {
        *operand = (struct memory_operand){move->reg, NO_REGISTER, 1, -constant};
    } else if (decoded->id == X86_INS_SHL && by_constant && constant >= 0 && constant < 24) {
        *operand = (struct memory_operand){NO_REGISTER, move->reg, 1 << constant};
    } else if (decoded->id == X86_INS_IMUL && detail->op_count == 3 &&
               detail->operands[1].type == X86_OP_REG) {
        *operand = (struct memory_operand){NO_REGISTER, operand->base, (int)detail->operands[2].imm};
    } else {
        return false;
    }
    operand->size = detail->operands[0].size;
    return true;
}

static bool read_move_to_register(const cs_insn *decoded, struct move *move)
{
    static const char *const COPIES[] = {"mov", "movabs", "movzx", "movsx", "movsxd", NULL};
    const cs_x86_op *operands = decoded->detail->x86.operands;
    move->reg = register_of(operands[0].reg);
    if (move->reg == NO_REGISTER || decoded->detail->x86.op_count < 2 ||
        !read_operand(decoded, &operands[1], &move->operand))
        return false;
    if (decoded->id == X86_INS_LEA) {
        move->operand.size = operands[0].size;
        return true;
    }
    if (!text_among(decoded->mnemonic, COPIES))
        return read_arithmetic(decoded, move);
    move->kind = operands[1].type == X86_OP_MEM ? MOVE_LOAD : MOVE_COMPUTE;
    return true;
}

static bool read_move(const cs_insn *decoded, struct move *move)
{
    const cs_x86 *detail = &decoded->detail->x86;
    if (decoded->id == X86_INS_CDQE) {
        *move = (struct move){MOVE_COMPUTE, RAX, {RAX, NO_REGISTER, 1, .size = 4}};
        return true;
    }
    if (detail->operands[0].type == X86_OP_REG)
        return read_move_to_register(decoded, move);
    bool copies = decoded->id == X86_INS_MOV && detail->operands[1].type == X86_OP_REG;
    *move = (struct move){MOVE_STORE, copies ? register_of(detail->operands[1].reg) : NO_REGISTER};
    return detail->operands[0].type == X86_OP_MEM && read_operand(decoded, detail->operands, &move->operand);
}

void x86_64_moves(const cs_insn *decoded, const uint16_t *written, size_t count, struct moves *moves)
{
    static const char *const ONLY_READ[] = {"cmp", "test", "push", "call", "jmp", "nop", "bt", NULL};
    const cs_x86 *detail = &decoded->detail->x86;
    const char *space = strrchr(decoded->mnemonic, ' '); /* after a prefix such as "notrack" */
    if (text_among(space ? space + 1 : decoded->mnemonic, ONLY_READ))
        return;
    for (size_t i = 0; i < count; i++)
        add_written(moves, written[i]);
    /* Capstone's account has gaps, and a write that is missed would give a wrong name. */
    if (detail->op_count && detail->operands[0].type == X86_OP_REG)
        add_written(moves, detail->operands[0].reg);
    if (decoded->id == X86_INS_CMPXCHG || decoded->id == X86_INS_SYSCALL)
        add_written(moves, X86_REG_RAX);
    if ((decoded->id == X86_INS_XCHG || decoded->id == X86_INS_XADD) &&
        detail->operands[1].type == X86_OP_REG)
        add_written(moves, detail->operands[1].reg);
    if (detail->op_count || decoded->id == X86_INS_CDQE)
        moves->count = read_move(decoded, moves->items);
}
