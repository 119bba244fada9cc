/* From Capstone's account of an x86-64 instruction to ours. */
#include "analyzer/arch/x86_64.h"
#include "base/text.h"

#include <capstone.h>

static int dwarf_number(x86_reg name)
{
    static const x86_reg FULL[X86_REGISTERS] = {X86_REG_RAX, X86_REG_RDX, X86_REG_RCX, X86_REG_RBX,
                                                X86_REG_RSI, X86_REG_RDI, X86_REG_RBP, X86_REG_RSP,
                                                X86_REG_R8,  X86_REG_R9,  X86_REG_R10, X86_REG_R11,
                                                X86_REG_R12, X86_REG_R13, X86_REG_R14, X86_REG_R15};
    for (int number = 0; number < X86_REGISTERS; number++)
        if (FULL[number] == name)
            return number;
    return NO_REGISTER;
}

static bool is_register(const cs_x86_op *operand, x86_reg name)
{
    return operand->type == X86_OP_REG && operand->reg == name;
}

static enum instruction_kind kind_of(const cs_insn *decoded)
{
    switch (decoded->id) {
    case X86_INS_CALL:
        return INSTRUCTION_CALL;
    case X86_INS_JMP:
        return INSTRUCTION_JUMP;
    case X86_INS_RET:
        return INSTRUCTION_RETURN;
    case X86_INS_HLT:
        return INSTRUCTION_HALT;
    case X86_INS_UD2:
    case X86_INS_INT3:
        return INSTRUCTION_TRAP;
    case X86_INS_DIV:
    case X86_INS_IDIV:
        return INSTRUCTION_DIVIDE;
    case X86_INS_NOP:
    case X86_INS_ENDBR64:
        return INSTRUCTION_NOTHING;
    default:
        return memchr(decoded->detail->groups, X86_GRP_BRANCH_RELATIVE, decoded->detail->groups_count)
                   ? INSTRUCTION_BRANCH
                   : INSTRUCTION_OTHER;
    }
}

/* The integer instructions of the first x86-64 CPUs, whose operands tell all that they touch. */
static bool is_plain(const cs_insn *decoded)
{
    static const char *const PLAIN[] = {"mov", "movabs", "movzx", "movsx", "movsxd", "lea",  "add",  "sub",
                                        "adc", "sbb",    "and",   "or",    "xor",    "not",  "neg",  "inc",
                                        "dec", "cmp",    "test",  "shl",   "shr",    "sar",  "rol",  "ror",
                                        "mul", "imul",   "div",   "idiv",  "push",   "pop",  "call", "ret",
                                        "nop", "leave",  "cdq",   "cqo",   "cdqe",   "xchg", NULL};
    const char *name = decoded->mnemonic;
    return text_among(name, PLAIN) || name[0] == 'j' || text_starts_with(name, "cmov") ||
           (text_starts_with(name, "set") && strlen(name) <= 5);
}

static bool is_vector_move(const cs_insn *decoded)
{
    static const char *const MOVES[] = {"movaps", "movapd", "movups", "movupd", "movdqa", "movdqu",
                                        "movq",   "movd",   "movss",  "movsd",  NULL};
    return text_among(decoded->mnemonic + (decoded->mnemonic[0] == 'v'), MOVES);
}

static unsigned demanded_alignment(const cs_insn *decoded, unsigned size)
{
    static const char *const UNALIGNED[] = {"movups", "movupd", "movdqu", "lddqu", NULL};
    const char *name = decoded->mnemonic;
    if (name[0] == 'v')
        return text_starts_with(name, "vmovap") || text_starts_with(name, "vmovdqa") ||
                       text_starts_with(name, "vmovnt")
                   ? size
                   : 0;
    return size == 16 && !text_among(name, UNALIGNED) && !strstr(name, "str") ? 16 : 0;
}

/* False for addressing that we do not model: %gs, 32-bit registers, vector indexes. */
static bool add_operand(const cs_insn *decoded, const cs_x86_op *operand, struct instruction *instruction)
{
    const x86_op_mem *memory = &operand->mem;
    struct memory_operand added = {
        .base = dwarf_number(memory->base),
        .index = dwarf_number(memory->index),
        .scale = memory->scale,
        .displacement = memory->disp,
        .size = operand->size,
        /* Capstone takes many vector stores for reads. */
        .writes = (operand->access & CS_AC_WRITE && decoded->id != X86_INS_TEST) ||
                  (operand == decoded->detail->x86.operands && strstr(decoded->mnemonic, "mov")),
        .thread_relative = memory->segment == X86_REG_FS,
    };
    if (memory->base == X86_REG_RIP)
        added.displacement = (int64_t)((uint64_t)added.displacement + decoded->address + decoded->size);
    else if (memory->base != X86_REG_INVALID && added.base == NO_REGISTER)
        return false;
    if ((memory->index != X86_REG_INVALID && added.index == NO_REGISTER) || memory->segment == X86_REG_GS ||
        instruction->memory_count == COUNT_OF(instruction->memory))
        return false;
    instruction->memory[instruction->memory_count++] = added;
    instruction->alignment = demanded_alignment(decoded, operand->size);
    return true;
}

static void add_stack_slot(struct instruction *instruction, int base, bool pushes)
{
    if (instruction->memory_count < COUNT_OF(instruction->memory))
        instruction->memory[instruction->memory_count++] = (struct memory_operand){
            base, NO_REGISTER, 1, pushes ? -8 : 0, .size = 8, .writes = pushes, .implicit = true};
}

static void describe_write_to_sp(const cs_insn *decoded, struct instruction *instruction)
{
    const cs_x86_op *source = &decoded->detail->x86.operands[1];
    bool is_lea = decoded->id == X86_INS_LEA && source->mem.index == X86_REG_INVALID;
    if ((decoded->id == X86_INS_ADD || decoded->id == X86_INS_SUB) && source->type == X86_OP_IMM) {
        instruction->stack_change = decoded->id == X86_INS_ADD ? source->imm : -source->imm;
    } else if (is_lea && (source->mem.base == X86_REG_RSP || source->mem.base == X86_REG_RBP)) {
        instruction->stack_effect = source->mem.base == X86_REG_RSP ? STACK_MOVED : STACK_FROM_FP;
        instruction->stack_change = source->mem.disp;
    } else if (decoded->id == X86_INS_MOV && is_register(source, X86_REG_RBP)) {
        instruction->stack_effect = STACK_FROM_FP;
    } else if (decoded->id != X86_INS_CMP && decoded->id != X86_INS_TEST) {
        instruction->stack_effect = STACK_LOST;
    }
}

static void describe_stack(const cs_insn *decoded, struct instruction *instruction)
{
    const cs_x86 *detail = &decoded->detail->x86;
    bool pushes = decoded->id == X86_INS_PUSH || decoded->id == X86_INS_PUSHFQ;
    if (pushes || decoded->id == X86_INS_POP || decoded->id == X86_INS_POPFQ) {
        add_stack_slot(instruction, RSP, pushes);
        instruction->stack_change = pushes ? -8 : 8;
        if (!pushes && detail->op_count && is_register(detail->operands, X86_REG_RSP))
            instruction->stack_effect = STACK_LOST;
    } else if (decoded->id == X86_INS_CALL || decoded->id == X86_INS_RET) {
        add_stack_slot(instruction, RSP, decoded->id == X86_INS_CALL);
    } else if (decoded->id == X86_INS_LEAVE) {
        add_stack_slot(instruction, RBP, false);
        instruction->stack_effect = STACK_FROM_FP;
        instruction->stack_change = 8;
    } else if (decoded->id == X86_INS_ENTER) {
        instruction->stack_effect = STACK_LOST;
    } else if (detail->op_count == 2 && is_register(&detail->operands[0], X86_REG_RSP)) {
        describe_write_to_sp(decoded, instruction);
    } else if (detail->op_count == 2 && is_register(&detail->operands[1], X86_REG_RSP)) {
        if (decoded->id == X86_INS_XCHG)
            instruction->stack_effect = STACK_LOST;
        else if (decoded->id == X86_INS_MOV && is_register(&detail->operands[0], X86_REG_RBP))
            instruction->stack_effect = STACK_TO_FP;
    }
}

void x86_64_describe(const cs_insn *decoded, struct instruction *instruction)
{
    const cs_x86 *detail = &decoded->detail->x86;
    instruction->kind = kind_of(decoded);
    instruction->universal = is_plain(decoded);
    instruction->memory_complete = instruction->universal || is_vector_move(decoded);

    bool only_computes = decoded->id == X86_INS_LEA || instruction->kind == INSTRUCTION_NOTHING;
    for (size_t i = 0; i < detail->op_count && !only_computes; i++)
        if (detail->operands[i].type == X86_OP_MEM &&
            !add_operand(decoded, &detail->operands[i], instruction))
            instruction->memory_complete = false;
    describe_stack(decoded, instruction);

    bool transfers = instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_JUMP ||
                     instruction->kind == INSTRUCTION_BRANCH;
    if (transfers && detail->op_count && detail->operands[0].type == X86_OP_IMM)
        instruction->target = (uint64_t)detail->operands[0].imm;
    else if (transfers && detail->op_count && detail->operands[0].type == X86_OP_REG)
        instruction->source = dwarf_number(detail->operands[0].reg);
}
