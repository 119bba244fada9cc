/* CPython prints the text and keeps no copy. But the function that was given it has to hold it across a call,
 * in a register that its callees then save, or without optimization in its frame. */
#include "analyzer/runtimes/python/fatal_error.h"

#include "analyzer/arch/moves.h"
#include "analyzer/arch/x86_64.h"
#include "base/text.h"

enum { MOST_ABORTING_FRAMES = 8, MOST_FRAME_WORDS = 8, ABORTING_STACK = 768, CTYPES_STACK = 1024 };

struct fatal_texts {
    const char *function, *message;
};

static bool has_any(const struct fatal_texts *texts)
{
    return texts->function || texts->message;
}

/* _Py_FatalErrorFunc also has its caller's name, which is one word. */
static void consider(struct process *process, uint64_t address, struct fatal_texts *texts)
{
    char text[RUNTIME_TEXT_SIZE];
    if (address < PAGE || !reader_c_text((struct runtime_reader){process}, address, text))
        return;
    const char **slot =
        text_is_made_of(text, ASCII_LETTERS DECIMAL_DIGITS "_") ? &texts->function : &texts->message;
    if (!*slot)
        *slot = arena_copy(&process->arena, text);
}

/* A function saves only the registers that it uses. The others still hold its caller's values. */
static void consider_held(struct process *process, const struct position *frame, struct fatal_texts *texts)
{
    const struct unwind_rule *rule = code_rule(process, position_pc(frame));
    uint64_t word, sp = position_sp(process, frame), fp = 0;
    for (size_t i = 0; rule && i < rule->saved_count; i++)
        if (register_get(&frame->registers, rule->saved[i].number, &word) &&
            !region_has(memory_stack(process, sp), word))
            consider(process, word, texts);
    bool is_unoptimized = rule && rule->saved_count && rule->saved_count <= 2 && !has_any(texts) &&
                          register_get(&frame->registers, process->arch->fp, &fp) &&
                          fp - sp <= 8 * MOST_FRAME_WORDS;
    for (uint64_t slot = sp; is_unoptimized && slot < fp; slot += sizeof word)
        if (memory_word(process, slot, &word) && !memory_is_code(process, word))
            consider(process, word, texts);
}

/* A caller in C loads the addresses of its literals just before the call. */
static void consider_literals(struct process *process, uint64_t return_address, struct fatal_texts *texts)
{
    enum { LOADING_BYTES = 20 };
    struct instruction load;
    if (process->arch != &ARCH_X86_64)
        return;
    uint64_t call = code_call_before(process, return_address).address;
    for (uint64_t at = call - 1; call && at >= call - LOADING_BYTES; at--) {
        if (!memory_instruction(process, at, &load) || at + load.length > call)
            continue;
        struct moves moves = instruction_moves(process->decoder);
        const struct move *move = moves.items;
        bool is_constant = moves.count && move->kind == MOVE_COMPUTE && move->operand.base == NO_REGISTER &&
                           move->operand.index == NO_REGISTER && move->operand.size >= 4;
        if (is_constant && (move->reg == RDI || move->reg == RSI))
            consider(process, (uint64_t)move->operand.displacement, texts);
    }
}

/* ctypes keeps each argument of a call beside the object that it came from. */
static bool next_ctypes_text(struct process *process, struct region *slots, uint64_t *text)
{
    enum { BYTES_HEADER = 32 };
    for (uint64_t pair[2]; slots->start < slots->end; slots->start += 8)
        if (memory_read(process, slots->start, pair, sizeof pair) && pair[1] == pair[0] + BYTES_HEADER &&
            may_be_structure(process, pair[0]) &&
            !region_has(memory_region(process, slots->start), pair[0])) {
            slots->start += sizeof pair;
            *text = pair[1];
            return true;
        }
    return false;
}

/* In 3.9 the function passes the text straight on, and only its caller may still know it. */
static void consider_caller(struct process *process, const struct position *frame, struct fatal_texts *texts)
{
    struct position caller;
    struct slip slip;
    if (step_by_rule(process, frame, &caller, &slip) != STEP_TAKEN)
        return;
    const struct module *module = module_at(process, position_pc(&caller));
    if (!module || !text_starts_with(module->name, "libffi")) {
        consider_literals(process, caller.registers.pc, texts);
        return;
    }
    struct region slots = {position_sp(process, &caller), position_sp(process, &caller) + CTYPES_STACK};
    for (uint64_t text; !texts->message && next_ctypes_text(process, &slots, &text);)
        consider(process, text, texts);
}

static const char *text_given_to(struct process *process, const struct position *frame)
{
    struct fatal_texts texts = {0};
    consider_held(process, frame, &texts);
    if (!has_any(&texts))
        consider_caller(process, frame, &texts);
    if (texts.function && texts.message)
        return arena_format(&process->arena, "%s: %s", texts.function, texts.message);
    return texts.message ? texts.message : texts.function;
}

const char *python_fatal_error(struct crash *crash)
{
    struct process *process = crash->process;
    struct position frame = {crash->registers, .interrupted = true, .sp_is_exact = true}, caller;
    struct slip slip;
    for (int i = 0; i < MOST_ABORTING_FRAMES; i++, frame = caller) {
        const char *function = code_name(process, position_pc(&frame));
        if (text_equal(function, "Py_FatalError") || text_starts_with(function, "_Py_FatalErrorF"))
            return text_given_to(process, &frame);
        if (step_by_rule(process, &frame, &caller, &slip) != STEP_TAKEN)
            break;
    }
    return NULL;
}

void python_note_fatal_error(struct runtime_reader reader, uint64_t sp)
{
    char text[RUNTIME_TEXT_SIZE];
    struct region stack = memory_stack(reader.process, sp);
    for (uint64_t slot = sp & -(uint64_t)8, word; slot - sp < ABORTING_STACK; slot += sizeof word)
        if (memory_word(reader.process, slot, &word) && memory_allows(reader.process, word, PF_W) &&
            !region_has(memory_region(reader.process, stack.start), word))
            reader_c_text(reader, word, text);
    struct region slots = {sp & -(uint64_t)8, sp + ABORTING_STACK + CTYPES_STACK};
    for (uint64_t address; next_ctypes_text(reader.process, &slots, &address);)
        reader_c_text(reader, address, text);
}
