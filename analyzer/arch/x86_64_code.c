/* From Zydis's account of an x86-64 instruction to ours. */
#include "analyzer/arch/x86_64_code.h"

#include "analyzer/arch/instruction_set.h"
#include "base/text.h"

int x86_64_register(ZydisRegister name)
{
    static const int NUMBERS[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                  R8,  R9,  R10, R11, R12, R13, R14, R15};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return is_general ? NUMBERS[whole - ZYDIS_REGISTER_RAX] : NO_REGISTER;
}

uint32_t x86_64_written(const struct x86_64_code *code)
{
    uint32_t written = code->head.mnemonic == ZYDIS_MNEMONIC_SYSCALL ? 1U << RAX : 0;
    for (size_t i = 0; i < code->head.operand_count; i++) {
        const ZydisDecodedOperand *operand = &code->operands[i];
        bool changes = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                       operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        int number = changes ? x86_64_register(operand->reg.value) : NO_REGISTER;
        if (number != NO_REGISTER)
            written |= 1U << number;
        /* Zydis leaves out that scas and cmps step their pointers. */
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && code->head.meta.category == ZYDIS_CATEGORY_STRINGOP)
            written |= x86_64_register(operand->mem.base) == RSI ? 1U << RSI : 1U << RDI;
    }
    return written;
}

bool x86_64_address(const struct x86_64_code *code, const ZydisDecodedOperand *from,
                    struct memory_operand *operand)
{
    const ZydisDecodedOperandMem *memory = &from->mem;
    *operand = (struct memory_operand){
        .base = x86_64_register(memory->base),
        .index = x86_64_register(memory->index),
        .scale = MAX(memory->scale, 1),
        .displacement = memory->disp.value,
        .size = from->size / 8U,
        .writes = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .thread_relative = memory->segment == ZYDIS_REGISTER_FS,
    };
    if (memory->base == ZYDIS_REGISTER_RIP)
        operand->displacement = (int64_t)((uint64_t)memory->disp.value + code->address + code->head.length);
    return code->head.address_width == 64 && memory->type != ZYDIS_MEMOP_TYPE_VSIB &&
           memory->segment != ZYDIS_REGISTER_GS;
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister name)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool is_far(const struct x86_64_code *code)
{
    return code->head.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

static enum instruction_kind kind_of(const struct x86_64_code *code)
{
    if (is_far(code))
        return INSTRUCTION_OTHER;
    switch (code->head.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return INSTRUCTION_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return INSTRUCTION_JUMP;
    case ZYDIS_MNEMONIC_RET:
        return INSTRUCTION_RETURN;
    case ZYDIS_MNEMONIC_HLT:
        return INSTRUCTION_HALT;
    case ZYDIS_MNEMONIC_UD1: /* clang's checks of undefined behavior */
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_INT3:
        return INSTRUCTION_TRAP;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return INSTRUCTION_DIVIDE;
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64:
        return INSTRUCTION_NOTHING;
    default:
        return code->head.raw.imm[0].is_relative ? INSTRUCTION_BRANCH : INSTRUCTION_OTHER;
    }
}

/* The integer instructions of the first x86-64 CPUs, whose operands tell all that they touch. */
static bool is_plain(const struct x86_64_code *code, const char *name)
{
    static const char *const PLAIN[] = {"mov",   "movzx", "movsx", "movsxd", "lea",  "add",  "sub", "adc",
                                        "sbb",   "and",   "or",    "xor",    "not",  "neg",  "inc", "dec",
                                        "cmp",   "test",  "shl",   "shr",    "sar",  "rol",  "ror", "mul",
                                        "imul",  "div",   "idiv",  "push",   "pop",  "call", "ret", "nop",
                                        "leave", "cdq",   "cqo",   "cdqe",   "xchg", NULL};
    const ZydisDecodedInstruction *head = &code->head;
    if (head->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY || head->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
        is_far(code))
        return false;
    return head->meta.category == ZYDIS_CATEGORY_CMOV || head->meta.category == ZYDIS_CATEGORY_SETCC ||
           name[0] == 'j' || text_among(name, PLAIN);
}

static bool is_vector_move(const struct x86_64_code *code, const char *name)
{
    static const char *const MOVES[] = {"movaps", "movapd", "movups", "movupd", "movq",
                                        "movd",   "movss",  "movsd",  NULL};
    name += name[0] == 'v';
    return code->head.meta.category != ZYDIS_CATEGORY_STRINGOP &&
           (text_starts_with(name, "movdqa") || text_starts_with(name, "movdqu") || text_among(name, MOVES));
}

static unsigned demanded_alignment(const char *name, unsigned size)
{
    static const char *const UNALIGNED[] = {"movups", "movupd", "movdqu", "lddqu", "maskmovdqu", NULL};
    if (name[0] == 'v')
        return text_starts_with(name, "vmovap") || text_starts_with(name, "vmovdqa") ||
                       text_starts_with(name, "vmovnt")
                   ? size
                   : 0;
    return size == 16 && !text_among(name, UNALIGNED) && !strstr(name, "str") ? 16 : 0;
}

static void add_operands(const struct x86_64_code *code, const char *name, struct instruction *instruction)
{
    for (size_t i = 0; i < code->head.operand_count; i++) {
        const ZydisDecodedOperand *operand = &code->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
            continue;
        bool is_stack_slot = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                             operand->mem.segment == ZYDIS_REGISTER_SS;
        struct memory_operand added;
        if (is_stack_slot)
            continue;
        if (instruction->memory_count == COUNT_OF(instruction->memory) ||
            !x86_64_address(code, operand, &added)) {
            instruction->memory_complete = false;
            continue;
        }
        instruction->memory[instruction->memory_count++] = added;
        instruction->alignment = demanded_alignment(name, added.size);
    }
}

static void add_stack_slot(struct instruction *instruction, int base, bool pushes)
{
    if (instruction->memory_count < COUNT_OF(instruction->memory))
        instruction->memory[instruction->memory_count++] = (struct memory_operand){
            base, NO_REGISTER, 1, pushes ? -8 : 0, .size = 8, .writes = pushes, .implicit = true};
}

static void describe_write_to_sp(const struct x86_64_code *code, struct instruction *instruction)
{
    ZydisMnemonic id =
        is_register(code->operands, ZYDIS_REGISTER_RSP) ? code->head.mnemonic : ZYDIS_MNEMONIC_INVALID;
    const ZydisDecodedOperand *source = &code->operands[1];
    ZydisRegister base =
        id == ZYDIS_MNEMONIC_LEA && !source->mem.index ? source->mem.base : ZYDIS_REGISTER_NONE;
    if ((id == ZYDIS_MNEMONIC_ADD || id == ZYDIS_MNEMONIC_SUB) &&
        source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        instruction->stack_change = id == ZYDIS_MNEMONIC_ADD ? source->imm.value.s : -source->imm.value.s;
    } else if (base == ZYDIS_REGISTER_RSP || base == ZYDIS_REGISTER_RBP) {
        instruction->stack_effect = base == ZYDIS_REGISTER_RSP ? STACK_MOVED : STACK_FROM_FP;
        instruction->stack_change = source->mem.disp.value;
    } else {
        bool from_fp = id == ZYDIS_MNEMONIC_MOV && is_register(source, ZYDIS_REGISTER_RBP);
        instruction->stack_effect = from_fp ? STACK_FROM_FP : STACK_LOST;
    }
}

static void describe_stack(const struct x86_64_code *code, struct instruction *instruction)
{
    ZydisMnemonic id = code->head.mnemonic;
    bool pushes = id == ZYDIS_MNEMONIC_PUSH || id == ZYDIS_MNEMONIC_PUSHFQ;
    if (pushes || id == ZYDIS_MNEMONIC_POP || id == ZYDIS_MNEMONIC_POPFQ) {
        add_stack_slot(instruction, RSP, pushes);
        instruction->stack_change = pushes ? -8 : 8;
        if (code->head.operand_width != 64 ||
            (id == ZYDIS_MNEMONIC_POP && is_register(code->operands, ZYDIS_REGISTER_RSP)))
            instruction->stack_effect = STACK_LOST;
    } else if (instruction->kind == INSTRUCTION_CALL || instruction->kind == INSTRUCTION_RETURN) {
        add_stack_slot(instruction, RSP, instruction->kind == INSTRUCTION_CALL);
    } else if (id == ZYDIS_MNEMONIC_LEAVE) {
        add_stack_slot(instruction, RBP, false);
        instruction->stack_effect = STACK_FROM_FP;
        instruction->stack_change = 8;
    } else if (x86_64_written(code) & 1U << RSP) {
        describe_write_to_sp(code, instruction);
    } else if (id == ZYDIS_MNEMONIC_MOV && is_register(&code->operands[0], ZYDIS_REGISTER_RBP) &&
               is_register(&code->operands[1], ZYDIS_REGISTER_RSP)) {
        instruction->stack_effect = STACK_TO_FP;
    }
}

static void describe(const struct x86_64_code *code, struct instruction *instruction)
{
    const char *name = ZydisMnemonicGetString(code->head.mnemonic);
    enum instruction_kind kind = instruction->kind = kind_of(code);
    instruction->length = code->head.length;
    instruction->universal = is_plain(code, name);
    instruction->memory_complete = instruction->universal || is_vector_move(code, name);
    if (kind != INSTRUCTION_NOTHING && kind != INSTRUCTION_TRAP)
        add_operands(code, name, instruction);
    describe_stack(code, instruction);

    const ZydisDecodedOperand *first = code->operands;
    if (kind != INSTRUCTION_CALL && kind != INSTRUCTION_JUMP && kind != INSTRUCTION_BRANCH)
        return;
    if (first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        instruction->target = code->address + code->head.length + first->imm.value.u;
    else if (first->type == ZYDIS_OPERAND_TYPE_REGISTER)
        instruction->source = x86_64_register(first->reg.value);
}

static void *open_decoder(void)
{
    struct x86_64_code *code = NEW(struct x86_64_code);
    ZydisDecoderInit(&code->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return code;
}

static bool decode(void *state, const uint8_t *bytes, size_t size, uint64_t address,
                   struct instruction *instruction)
{
    struct x86_64_code *code = state;
    code->address = address;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&code->decoder, bytes, size, &code->head, code->operands)))
        return false;
    describe(code, instruction);
    return true;
}

static void write_text(const void *state, char text[INSTRUCTION_TEXT_SIZE])
{
    static const struct {
        ZydisFormatterProperty name;
        int value;
    } STYLE[] = {{ZYDIS_FORMATTER_PROP_FORCE_SIZE, true},
                 {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true},
                 {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false},
                 {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
                 {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
                 {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED}};
    const struct x86_64_code *code = state;
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < COUNT_OF(STYLE); i++)
        ZydisFormatterSetProperty(&formatter, STYLE[i].name, (ZyanUPointer)STYLE[i].value);
    ZydisFormatterFormatInstruction(&formatter, &code->head, code->operands, code->head.operand_count_visible,
                                    text, INSTRUCTION_TEXT_SIZE, code->address, NULL);
}

const struct instruction_set X86_64_INSTRUCTIONS = {open_decoder, free, decode, x86_64_moves, write_text};
