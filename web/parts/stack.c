/* What happened in one crash: the evidence, and the stack. */
#include "base/text.h"
#include "record/stack_text.h"
#include "rules/evidence.h"
#include "rules/hangs/hang.h"
#include "web/parts/symbols.h"
#include "web/parts/threads.h"

enum { MOST_FRAMES = 40, MOST_OWN_FRAMES = 256, MOST_SENTENCES = 12 };

static const char *const TRUST_MEANINGS[] = {
    [TRUST_CONTEXT] = "From the registers at the fault",
    [TRUST_CFI] = "From the binary's unwind tables",
    [TRUST_FRAME_POINTER] = "From the chain of frame pointers",
    [TRUST_RECONSTRUCTED] = "Lost from the stack, and worked out from the calls around it",
    [TRUST_SCAN] = "A guess: a word on the stack that looks like a return address",
};

static void write_place(struct web_page *page, const struct frame *frame)
{
    const char *line = frame->line.known ? arena_format(page->arena, ":%ld", frame->line.value) : "";
    if (frame->source.url)
        html(page->out, " <a href=\"%s\" rel=\"noreferrer\" title=\"%.400s\">%.100s%s</a>", frame->source.url,
             frame->file, path_base_name(frame->file), line);
    else
        html(page->out, " <span class=\"quiet\" title=\"%.400s\">%.100s%s</span>", frame->file,
             path_base_name(frame->file), line);
}

static void write_source(struct web_page *page, const struct frame *frame)
{
    if (!frame->source.count)
        return;
    html(page->out, "<li class=\"detail\"><pre class=\"excerpt\" tabindex=\"0\">");
    for (size_t i = 0; i < frame->source.count; i++) {
        int64_t number = frame->source.first_line + (int64_t)i;
        html(page->out, "<span class=\"%s\">%s  %s</span>", number == frame->line.value ? "here" : "",
             arena_format(page->arena, "%4ld", number), frame->source.lines[i]);
    }
    html(page->out, "</pre></li>");
}

static void write_variables(struct web_page *page, const struct frame *frame)
{
    if (!frame->variables.count)
        return;
    html(page->out, "<li class=\"detail\"><dl class=\"variables\">");
    FOR_EACH (variable, &frame->variables)
        html(page->out, "<dt>%.100s</dt><dd>%s <span class=\"faint\">%.80s</span></dd>", variable->name,
             variable->value, variable->type);
    html(page->out, "</dl></li>");
}

static void write_frame(struct web_page *page, const struct stack_line *line)
{
    const struct frame *frame = line->frame;
    const char *name = line->name;
    if (!frame->function && line->address)
        name = line->address;
    html(page->out,
         "<li class=\"%s\"><span class=\"depth\">%lu</span><div><code title=\"%.1000s\">%.200s</code>",
         frame->role == CODE_OWN || frame->in_signature ? "" : "library", line->number, frame->function,
         name);
    if (frame->file)
        write_place(page, frame);
    if (frame->function)
        html(page->out, " <span class=\"faint\">%s%.100s</span>", frame->module ? "in " : "", frame->module);
    html(page->out, "</div>");
    if (frame->in_signature)
        html(page->out,
             "<span class=\"badge chosen\" title=\"This frame made the signature\">signature</span>");
    if (line->reason)
        html(page->out, "<span class=\"faint\" title=\"Why the signature passes over it\">%s</span>",
             line->reason);
    if (frame->kind)
        html(page->out, "<span class=\"badge\">%s</span>", FRAME_KIND_NAMES[frame->kind]);
    if (frame->inlined.value)
        html(page->out, "<span class=\"badge\">inline</span>");
    html(page->out, "<span class=\"badge trust-%s\" title=\"%s\">%.20s</span></li>\n",
         TRUST_NAMES[frame->trust], TRUST_MEANINGS[frame->trust],
         CHOICE_TEXT(TRUST_NAMES, frame->trust) ?: "unknown");
    write_source(page, frame);
    write_variables(page, frame);
    if (frame->omitted.value > 0)
        html(page->out, "<li class=\"gap\">%s frames left out</li>",
             format_count(page->arena, frame->omitted.value));
}

void write_frames(struct web_page *page, const frame_list *frames, size_t most)
{
    const struct stack_line *line = stack_lines(page->arena, frames), *end = line + frames->count;
    for (; line < end && most; most--) {
        size_t folded = line->fold_length;
        if (folded)
            html(page->out, "<li class=\"folded\"><details><summary>%s</summary><ol class=\"stack\">",
                 line->fold_summary);
        for (size_t i = 0; i < MIN(MAX(folded, 1), MOST_OWN_FRAMES); i++)
            write_frame(page, line + i);
        html_trusted(page->out, folded ? "</ol></details></li>" : "");
        line += MAX(folded, 1);
    }
    if (line < end)
        html(page->out, "<li class=\"gap\">%ld more frames</li>", end - line);
}

static void write_sentences(struct web_page *page, const text_list *sentences, const char *classes)
{
    for (size_t i = 0; i < MIN(sentences->count, MOST_SENTENCES); i++)
        html(page->out, "<li class=\"%s\">%.1000s</li>", classes, sentences->items[i]);
}

void part_stack(struct web_page *page, const struct record *record, const char *title, const char *note)
{
    size_t most = page->kind == PAGE_CRASH ? MOST_OWN_FRAMES : MOST_FRAMES;
    GUARD(vector_release) text_list evidence = {0};
    evidence_list(page->arena, record, &evidence);
    card_start(page, title, note);
    html(page->out, "<div class=\"prose\"><p><b>%.1000s</b></p><ul>", evidence_verdict(page->arena, record));
    write_sentences(page, &evidence, "");
    GUARD(vector_release) text_list problems = {0};
    FOR_EACH (problem, &record->problems)
        *vector_add(&problems) = problem_for_page(page, *problem);
    write_sentences(page, &problems, "problem");
    html(page->out, "</ul>");
    if (record->instruction)
        html(page->out,
             "<p><span class=\"quiet\">Faulting instruction</span> <code class=\"boxed\">%.200s</code></p>",
             record->instruction);
    html(page->out, "</div><ol class=\"stack\">");
    if (record->returned_from)
        html(page->out,
             "<li><span class=\"depth\">↩</span><div><code>%.400s</code></div>"
             "<span class=\"badge suspect\">just returned</span></li>",
             record->returned_from);
    /* Of a hang, the thread that took the signal is one among the others. */
    if (!hang_of(record).count)
        write_frames(page, &record->frames, most);
    html(page->out, "</ol>");
    if (page->kind != PAGE_CRASH)
        write_link(page, page_address(page, PAGE_CRASH, record->id), "more", "All of this crash →");
    card_finish(page);
    part_threads(page, record);
}
