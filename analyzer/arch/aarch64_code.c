/* From Capstone's account of an aarch64 instruction to ours. */
#include "analyzer/arch/aarch64.h"
#include "analyzer/arch/instruction_set.h"
#include "base/text.h"

#include <capstone.h>

/* Capstone's tables for other CPUs have 70,000 pointers, and relocating them takes longer than analyzing a
 * core. So its static library is used where there is one, and these definitions keep the linker from taking
 * those tables out of it. Nothing calls them. They must not be weak, or mold takes the tables anyway. */
#define LEAVE_OUT(cpu)                                                   \
    __attribute__((alias("refuse_cpu"))) cs_err cpu##_global_init(void); \
    __attribute__((alias("refuse_cpu"))) cs_err cpu##_option(void)

static cs_err refuse_cpu(void)
{
    return CS_ERR_ARCH;
}

LEAVE_OUT(ARM);
LEAVE_OUT(M68K);
LEAVE_OUT(Mips);
LEAVE_OUT(PPC);
LEAVE_OUT(Sparc);
LEAVE_OUT(SystemZ);
LEAVE_OUT(TMS320C64x);
LEAVE_OUT(X86);

static int dwarf_number(arm64_reg name)
{
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return (int)(name - ARM64_REG_X0);
    return name == ARM64_REG_X29   ? X29
           : name == ARM64_REG_X30 ? X30
           : name == ARM64_REG_SP  ? SP
                                   : NO_REGISTER;
}

static enum instruction_kind kind_of(const cs_insn *decoded)
{
    switch (decoded->id) {
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        return INSTRUCTION_CALL;
    case ARM64_INS_B:
        return decoded->detail->arm64.cc == ARM64_CC_INVALID ? INSTRUCTION_JUMP : INSTRUCTION_BRANCH;
    case ARM64_INS_BR:
        return INSTRUCTION_JUMP;
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        return INSTRUCTION_BRANCH;
    case ARM64_INS_RET:
        return INSTRUCTION_RETURN;
    case ARM64_INS_BRK:
        return INSTRUCTION_TRAP;
    default:
        return INSTRUCTION_OTHER;
    }
}

static void add_operand(const cs_insn *decoded, const cs_arm64_op *operand, struct instruction *instruction)
{
    struct memory_operand added = {
        .base = dwarf_number(operand->mem.base),
        .index = dwarf_number(operand->mem.index),
        .scale = 1 << (operand->shift.value & 7),
        .displacement = operand->mem.disp,
        .size = decoded->detail->arm64.op_count > 2 ? 32 : 16, /* at most */
        .writes = decoded->mnemonic[0] == 's',
    };
    if (added.base != NO_REGISTER && (operand->mem.index == ARM64_REG_INVALID || added.index != NO_REGISTER))
        instruction->memory[instruction->memory_count++] = added;
}

/* Whether it is a load or a store of the base instruction set, all of whose address is understood. */
static bool is_plain_access(const cs_insn *decoded, const struct instruction *instruction)
{
    static const char *const MNEMONICS[] = {"ldr", "ldrb", "ldrh", "ldrsb", "ldrsh", "ldrsw", "ldur",
                                            "ldp", "str",  "strb", "strh",  "stur",  "stp",   NULL};
    const cs_arm64 *detail = &decoded->detail->arm64;
    for (size_t i = 0; i < detail->op_count; i++)
        if (detail->operands[i].ext != ARM64_EXT_INVALID)
            return false;
    bool is_scalable = decoded->op_str[0] == 'z' || decoded->op_str[0] == 'p';
    return instruction->memory_count && !is_scalable && text_among(decoded->mnemonic, MNEMONICS);
}

/* Whether it is arithmetic of the base instruction set, on the general registers. */
static bool is_plain_arithmetic(const cs_insn *decoded)
{
    static const char *const MNEMONICS[] = {"add", "adds", "sub", "subs", "and",  "orr",  "eor",
                                            "lsl", "lsr",  "asr", "mul",  "madd", "mov",  "movk",
                                            "cmp", "cmn",  "tst", "csel", "cset", "adrp", NULL};
    bool is_general = decoded->op_str[0] == 'x' || decoded->op_str[0] == 'w';
    return is_general && text_among(decoded->mnemonic, MNEMONICS);
}

/* The stack pointer is not followed here: the CPU itself checks its alignment, so it cannot slip unseen. */
static void describe(const cs_insn *decoded, struct instruction *instruction)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    instruction->kind = kind_of(decoded);
    instruction->length = decoded->size;
    instruction->stack_effect = STACK_LOST;
    bool transfers = instruction->kind != INSTRUCTION_OTHER && instruction->kind != INSTRUCTION_TRAP;
    for (size_t i = 0; i < detail->op_count; i++) {
        const cs_arm64_op *operand = &detail->operands[i];
        if (operand->type == ARM64_OP_MEM && !instruction->memory_count)
            add_operand(decoded, operand, instruction);
        else if (transfers && operand->type == ARM64_OP_IMM)
            instruction->target = (uint64_t)operand->imm;
        else if (transfers && operand->type == ARM64_OP_REG && detail->op_count == 1)
            instruction->source = dwarf_number(operand->reg);
    }
    instruction->universal = is_plain_arithmetic(decoded) || is_plain_access(decoded, instruction);
    instruction->memory_complete = instruction->universal;
}

struct aarch64_code {
    csh handle;
    cs_insn *decoded;
};

static void *open_decoder(void)
{
    csh handle;
    if (cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle) != CS_ERR_OK)
        return NULL;
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    struct aarch64_code *code = NEW(struct aarch64_code);
    *code = (struct aarch64_code){handle, cs_malloc(handle)};
    return code;
}

static void close_decoder(void *state)
{
    struct aarch64_code *code = state;
    cs_free(code->decoded, 1);
    cs_close(&code->handle);
    free(code);
}

static bool decode(void *state, const uint8_t *bytes, size_t size, uint64_t address,
                   struct instruction *instruction)
{
    const struct aarch64_code *code = state;
    if (!cs_disasm_iter(code->handle, &bytes, &size, &address, code->decoded))
        return false;
    describe(code->decoded, instruction);
    return true;
}

static void read_moves(const void *state, struct moves *moves)
{
    aarch64_moves(((const struct aarch64_code *)state)->decoded, moves);
}

static void write_text(const void *state, char text[INSTRUCTION_TEXT_SIZE])
{
    const cs_insn *decoded = ((const struct aarch64_code *)state)->decoded;
    snprintf(text, INSTRUCTION_TEXT_SIZE, "%.20s%s%.72s", decoded->mnemonic, *decoded->op_str ? " " : "",
             decoded->op_str);
}

const struct instruction_set AARCH64_INSTRUCTIONS = {open_decoder, close_decoder, decode, read_moves,
                                                     write_text};
