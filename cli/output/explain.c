#include "cli/output/explain.h"

#include "base/time.h"
#include "base/unprintable.h"
#include "cli/output/terminal.h"
#include "record/disclosure.h"
#include "record/stack_text.h"
#include "rules/evidence.h"
#include "rules/hangs/story.h"

#include <inttypes.h>

/* A newline in a core's text must not start a line of its own. */
static void print_paragraph(const char *lead, const char *text)
{
    GUARD(buffer_release) struct buffer safe = {.limit = MIB};
    append_printable_text(&safe, text);
    fputs(lead, stdout);
    print_wrapped(stdout, buffer_text(&safe), strlen(lead), strlen(lead));
}

static void print_list(const char *title, const text_list *sentences)
{
    if (sentences->count)
        print_heading(title);
    FOR_EACH (sentence, sentences)
        print_paragraph("  - ", *sentence);
}

#define add_part(text, ...) buffer_add_item(text, ", ", __VA_ARGS__)

static void print_parts(const char *name, struct buffer *parts)
{
    print_unwrapped_field(name, parts->size ? parts->data : NULL);
    buffer_truncate(parts, 0);
}

static void print_identity(const struct record *record)
{
    GUARD(buffer_release) struct buffer parts = {.limit = MIB};
    char time[TIME_TEXT_SIZE];
    putchar('\n');
    print_unwrapped_field("core", record->source);
    if (record->program)
        add_part(&parts, "%s", record->program);
    if (record->pid.known)
        add_part(&parts, "pid %" PRId64, record->pid.value);
    if (record->tid.known && record->thread_count.value > 1)
        add_part(&parts, "thread %" PRId64 " of %" PRId64, record->tid.value, record->thread_count.value);
    if (record->build_id)
        add_part(&parts, "build %.12s", record->build_id);
    print_parts("program", &parts);
    if (record->host)
        add_part(&parts, "%s", record->host);
    if (record->cpu.known)
        add_part(&parts, "CPU %" PRId64, record->cpu.value);
    if (record->cpu_model)
        add_part(&parts, "%s", record->cpu_model);
    FOR_EACH (label, &record->labels)
        add_part(&parts, "%s=%s", label->key, label->value);
    print_parts("where", &parts);
    print_unwrapped_field("when", record->time.known ? time_to_text(record->time.value, time) : NULL);
    FOR_EACH (tag, &record->tags)
        add_part(&parts, "%s", *tag);
    print_parts("tags", &parts);
    print_unwrapped_field("signature", record->signature);
    print_unwrapped_field("id", record->id);
}

static void print_frames(const frame_list *frames, bool all_frames)
{
    GUARD(buffer_release) struct buffer text = {.limit = GIB};
    stack_append_text(&text, frames, SIZE_MAX, !all_frames);
    fputs(buffer_text(&text), stdout);
}

static void print_stack(const struct record *record, bool all_frames)
{
    print_heading("Stack (a star marks the frames that made the signature)");
    if (record->returned_from)
        print_safe(stdout, "        %s had just returned\n", record->returned_from);
    print_frames(&record->frames, all_frames);
    if (!record->frames.count)
        puts("  No frame could be recovered.");
}

static void print_registers(const struct record *record)
{
    enum { PER_LINE = 4 };
    GUARD(arena_release) struct arena arena = {0};
    if (record->instruction) {
        print_heading("Instruction");
        print_safe(stdout, "  %s\n", record->instruction);
    }
    if (record->registers.count)
        print_heading("Registers");
    for (size_t i = 0; i < record->registers.count; i++) {
        bool ends_line = i % PER_LINE == PER_LINE - 1 || i + 1 == record->registers.count;
        const struct named_word *word = &record->registers.items[i];
        print_safe(stdout, "%s%-6s %-*s", i % PER_LINE ? " " : "  ", word->name, ends_line ? 0 : 18,
                   word_text(&arena, (struct maybe){(int64_t)word->value, true, word->hidden}));
        if (ends_line)
            putchar('\n');
    }
}

static void print_red_zone(const struct record *record)
{
    bool any = false;
    FOR_EACH (word, &record->red_zone)
        any |= word->value.known || word->value.hidden;
    if (!any)
        return;
    print_heading("Red zone (the words under the stack pointer)");
    FOR_EACH (word, &record->red_zone) {
        printf("  sp%-5" PRId64 " ", word->offset.value);
        if (word->value.known)
            printf("0x%016" PRIx64, (uint64_t)word->value.value);
        else
            printf("%-18s", word->value.hidden ? "(hidden)" : "not in the core");
        if (word->kind && word->kind != WORD_OTHER && word->kind != WORD_ZERO)
            print_safe(stdout, "  %s%s%s", WORD_KIND_NAMES[word->kind], word->points_at ? ": " : "",
                       word->points_at ? word->points_at : "");
        if (word->offset.value == -8 && record->features.arrival == ARRIVAL_RETURN && !record->instruction &&
            word->value.value == record->features.target.value)
            fputs("  <- popped by ret", stdout);
        putchar('\n');
    }
}

static void print_threads(const struct record *record, bool all_frames)
{
    if (!record->threads.count)
        return;
    GUARD(buffer_release) struct buffer text = {.limit = GIB};
    threads_append_text(&text, record, SIZE_MAX, !all_frames);
    print_heading("Threads");
    fputs(buffer_text(&text), stdout);
}

static void print_advice(const struct record *record, const struct ruleset *ruleset)
{
    GUARD(vector_release) text_list advice = {0};
    const struct rule *label = record->label ? ruleset_find(ruleset, record->label) : NULL;
    FOR_EACH (name, &record->tags) {
        const struct rule *tag = ruleset_find(ruleset, *name);
        if (tag && *tag->advice)
            *vector_add(&advice) = tag->advice;
        /* A known issue has a cure of its own. */
        if (tag && tag->signature)
            label = NULL;
    }
    if (label && *label->advice)
        *vector_add(&advice) = label->advice;
    print_list("What to do", &advice);
}

void explain_crash(const struct record *record, const struct ruleset *ruleset, bool all_frames)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list evidence = {0};
    set_style(stdout, STYLE_ALERT);
    print_paragraph("", arena_format(&arena, "%s: %s", record->label ? record->label : "crash",
                                     evidence_verdict(&arena, record)));
    set_style(stdout, STYLE_PLAIN);
    print_identity(record);
    evidence_list(&arena, record, &evidence);
    print_list("Evidence", &evidence);
    /* The stack and the registers of a hang are those of whichever thread took the signal. */
    if (!hang_of(record).count) {
        print_stack(record, all_frames);
        print_registers(record);
        print_red_zone(record);
    }
    print_threads(record, all_frames);
    print_list("Problems", &record->problems);
    print_advice(record, ruleset);
}
