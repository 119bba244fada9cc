#include "record/stack_text.h"

#include "base/unprintable.h"
#include "record/disclosure.h"
#include "record/plain_name.h"

#include <inttypes.h>

enum { LONGEST_NAME = 140, FEWEST_FOLDED = 4 };

static const char *const REASONS[] = {
    [CODE_OWN] = "adds nothing",       [CODE_LIBRARY] = "library",
    [CODE_RUNTIME] = "runtime",        [CODE_ALLOCATOR] = "allocator",
    [CODE_SKIPPED] = "skip list",      [CODE_NEVER_RETURNS] = "never returns",
    [CODE_UNCERTAIN] = "only a guess", [CODE_NAMELESS] = "generated code",
};

static struct stack_line line_of(struct arena *arena, const struct frame *frame, uint64_t number)
{
    struct stack_line line = {frame, number,
                              frame->offset.known || frame->offset.hidden ? "??" : "(a lost frame)"};
    if (frame->kind == FRAME_GENERATED)
        line.name = "(generated code)";
    if (frame->function)
        line.name = name_within(arena, frame->function, LONGEST_NAME);
    if (frame->offset.known || frame->offset.hidden)
        line.address = arena_format(arena, "%s%s%s", frame->module ?: "", frame->module ? "+" : "",
                                    word_text(arena, frame->offset));
    return line;
}

static bool can_be_folded(const struct frame *frame)
{
    return frame->role >= CODE_LIBRARY && frame->role <= CODE_SKIPPED && !frame->in_signature;
}

static const char *brief_name(struct arena *arena, const struct stack_line *line)
{
    return line->frame->function ? plain_name(arena, line->name) : line->frame->module ?: line->name;
}

static void fold_runs(struct arena *arena, struct stack_line *lines, size_t count)
{
    for (size_t start = 0, end = 0; start < count; start = ++end) {
        while (end < count && can_be_folded(lines[end].frame))
            end++;
        if (end - start < FEWEST_FOLDED || end - start == count)
            continue;
        lines[start].fold_length = end - start;
        lines[start].fold_summary =
            arena_format(arena, "%zu library frames, from %s to %s", end - start,
                         brief_name(arena, &lines[start]), brief_name(arena, &lines[end - 1]));
    }
}

struct stack_line *stack_lines(struct arena *arena, const frame_list *frames)
{
    struct stack_line *lines = arena_allocate(arena, frames->count, sizeof *lines);
    uint64_t number = 0;
    size_t considered = 0;
    for (size_t i = 0; i < frames->count; i++) {
        lines[i] = line_of(arena, &frames->items[i], number);
        number += 1 + (uint64_t)frames->items[i].omitted.value;
        if (frames->items[i].in_signature)
            considered = i;
    }
    for (size_t i = 0; i < considered; i++)
        lines[i].reason = frames->items[i].in_signature ? NULL : REASONS[frames->items[i].role];
    fold_runs(arena, lines, frames->count);
    return lines;
}

static void append_frame(struct buffer *out, const struct stack_line *line)
{
    const struct frame *frame = line->frame;
    buffer_append_text(out, line->name);
    if (frame->file && frame->line.known)
        buffer_printf(out, " at %s:%" PRId64, frame->file, frame->line.value);
    if (frame->kind == FRAME_PYTHON)
        buffer_printf(out, "  [%s]", FRAME_KIND_NAMES[frame->kind]);
    if (frame->inlined.value)
        buffer_append_text(out, "  [inlined]");
    else if (line->address)
        buffer_printf(out, "  [%s, %s]", line->address, CHOICE_TEXT(TRUST_NAMES, frame->trust) ?: "?");
    if (line->reason)
        buffer_printf(out, "  (%s)", line->reason);
}

static void append_detail(struct buffer *out, const char *text)
{
    buffer_append_text(out, "          ");
    append_printable_text(out, text);
    buffer_append_text(out, "\n");
}

static void append_source(struct buffer *out, const struct frame *frame)
{
    for (size_t i = 0; i < frame->source.count; i++) {
        int64_t number = frame->source.first_line + (int64_t)i;
        GUARD(free)
        char *line = must_format("%c%5" PRId64 " | %s", number == frame->line.value ? '>' : ' ', number,
                                 frame->source.lines[i]);
        append_detail(out, line);
    }
    if (frame->source.url)
        append_detail(out, frame->source.url);
}

static void append_variables(struct buffer *out, const struct frame *frame)
{
    FOR_EACH (variable, &frame->variables) {
        GUARD(free)
        char *line = must_format("%s = %s  [%s]", variable->name, variable->value, variable->type);
        append_detail(out, line);
    }
}

void stack_append_text(struct buffer *out, const frame_list *frames, size_t most, bool fold)
{
    GUARD(arena_release) struct arena arena = {0};
    const struct stack_line *line = stack_lines(&arena, frames), *end = line + frames->count;
    for (; line < end && most; most--) {
        GUARD(buffer_release) struct buffer text = {.limit = MIB};
        size_t folded = fold ? line->fold_length : 0;
        buffer_printf(&text, "%c #%-4" PRIu64 " ", line->frame->in_signature ? '*' : ' ', line->number);
        if (folded)
            buffer_printf(&text, "(%s)", line->fold_summary);
        else
            append_frame(&text, line);
        append_printable_text(out, buffer_text(&text));
        buffer_append_text(out, "\n");
        if (!folded) {
            append_source(out, line->frame);
            append_variables(out, line->frame);
        }
        if (!folded && line->frame->omitted.value > 0)
            buffer_printf(out, "        ... %" PRId64 " more frames ...\n", line->frame->omitted.value);
        line += MAX(folded, 1);
    }
    if (line < end)
        buffer_append_text(out, "  ...\n");
}
