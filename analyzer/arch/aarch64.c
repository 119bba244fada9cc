#include "analyzer/arch/arch.h"
#include "analyzer/arch/moves.h"
#include "base/text.h"

#include <capstone.h>
#include <elf.h>
#include <signal.h>

enum { X29 = 29, X30, SP, AARCH64_REGISTERS };

static void read_general(struct cursor *bytes, struct registers *registers)
{
    for (int number = 0; number < AARCH64_REGISTERS; number++)
        register_set(registers, number, cursor_integer(bytes, 8));
    registers->pc = cursor_integer(bytes, 8);
    registers->flags = cursor_integer(bytes, 8);
}

/* The thread pointer has a note of its own. */
static void read_status(struct cursor *bytes, struct registers *registers, uint64_t *thread_pointer)
{
    read_general(bytes, registers);
    *thread_pointer = 0;
}

/* The kernel's struct rt_sigframe, as far as the exception syndrome. */
struct aarch64_context {
    uint8_t info[SIGNAL_INFO_SIZE];
    uint64_t flags, link, stack_start, stack_flags, stack_size, mask[17];
    uint64_t fault_address, general[AARCH64_REGISTERS + 2], padding;
    uint32_t vector_magic, vector_size;
    uint8_t vectors[520];
    uint32_t syndrome_magic, syndrome_size;
    uint64_t syndrome;
};
_Static_assert(sizeof(struct aarch64_context) <= MOST_SIGNAL_FRAME, "MOST_SIGNAL_FRAME is too small");

static bool read_signal_frame(const uint8_t *bytes, uint64_t address, struct signal_frame *frame)
{
    enum { VECTOR_MAGIC = 0x46508001, VECTOR_SIZE = 528, SYNDROME_MAGIC = 0x45535201 };
    struct aarch64_context saved;
    if (bytes[offsetof(struct aarch64_context, vector_magic) + 3] != VECTOR_MAGIC >> 24)
        return false;
    memcpy(&saved, bytes, sizeof saved);
    if (saved.vector_magic != VECTOR_MAGIC || saved.vector_size != VECTOR_SIZE || saved.flags || saved.link)
        return false;

    *frame = (struct signal_frame){
        .address = address,
        .info = signal_info_parse(cursor_over(saved.info, sizeof saved.info)),
        .blocked = saved.mask[0],
        .on_alternate_stack = address - saved.stack_start < saved.stack_size,
    };
    struct cursor general = cursor_over(saved.general, sizeof saved.general);
    read_general(&general, &frame->registers);
    if (saved.syndrome_magic == SYNDROME_MAGIC || saved.fault_address)
        frame->trap = (struct signal_info){SIGSEGV, .address = saved.fault_address};
    return true;
}

static bool is_noncanonical(UNUSED uint64_t address)
{
    return false;
}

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

const struct arch ARCH_AARCH64 = {
    .name = "aarch64",
    .machine = EM_AARCH64,
    .register_count = AARCH64_REGISTERS,
    .register_names =
        (const char *const[]){"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
                              "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
                              "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp"},
    .pc_name = "pc",
    .flags_name = "pstate",
    .sp = SP,
    .fp = X29,
    .link = X30,
    .exception = 0,
    .goroutine = 28,
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .argument_count = 8,
    .results = {0, 1},
    .first_vector = 64,
    .vector_count = 32,
    .syscall_number = 8,
    .syscall_arguments = {0, 1, 2, 3},
    .syscall_code = 0xd4000001,
    .syscall_length = 4,
    .waiting_calls = AARCH64_SYSTEM_CALLS,
    .callee_saved = 0x7ffU << 19,
    .branch_flags = 3 << 10,
    .stack_always_aligned = true,
    .tls_above = true,
    .signs_pointers = true,
    .address_tag_mask = (uint64_t)0xff << 56,
    .read_status = read_status,
    .signal_frame_size = sizeof(struct aarch64_context),
    .read_signal_frame = read_signal_frame,
    .is_noncanonical = is_noncanonical,
    .shortest_call = 4,
    .longest_call = 4,
    .capstone_arch = CS_ARCH_ARM64,
    .capstone_mode = CS_MODE_ARM,
    .describe = describe,
    .describe_moves = aarch64_moves,
};
