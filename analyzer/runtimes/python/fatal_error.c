/* CPython prints the text and keeps no copy. But the function that was given it has to hold it across a call,
 * in a register that its callees then save, or without optimization in its frame. */
#include "analyzer/runtimes/python/fatal_error.h"

#include "base/text.h"

enum { MOST_ABORTING_FRAMES = 8, MOST_FRAME_WORDS = 8, ABORTING_STACK = 768 };

struct fatal_texts {
    const char *function, *message;
};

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
static const char *text_held_by(struct process *process, const struct position *frame)
{
    const struct unwind_rule *rule = code_rule(process, position_pc(frame));
    struct fatal_texts texts = {0};
    uint64_t word, sp = position_sp(process, frame), fp = 0;
    for (size_t i = 0; rule && i < rule->saved_count; i++)
        if (register_get(&frame->registers, rule->saved[i].number, &word) &&
            !region_has(memory_stack(process, sp), word))
            consider(process, word, &texts);
    bool is_unoptimized = rule && rule->saved_count <= 2 && !texts.function && !texts.message &&
                          register_get(&frame->registers, process->arch->fp, &fp) &&
                          fp - sp <= 8 * MOST_FRAME_WORDS;
    for (uint64_t slot = sp; is_unoptimized && slot < fp; slot += sizeof word)
        if (memory_word(process, slot, &word) && !memory_is_code(process, word))
            consider(process, word, &texts);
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
            return text_held_by(process, &frame);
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
}
