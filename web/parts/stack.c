/* What happened in one crash: the evidence, and the stack. */
#include "base/text.h"
#include "rules/evidence.h"
#include "web/parts/parts.h"

enum { MOST_FRAMES = 40, MOST_OWN_FRAMES = 256, MOST_SENTENCES = 12, FEWEST_FOLDED = 3 };

static const char *const TRUST_MEANINGS[] = {
    [TRUST_CONTEXT] = "From the registers at the fault",
    [TRUST_CFI] = "From the binary's unwind tables",
    [TRUST_FRAME_POINTER] = "From the chain of frame pointers",
    [TRUST_RECONSTRUCTED] = "Lost from the stack, and worked out from the calls around it",
    [TRUST_SCAN] = "A guess: a word on the stack that looks like a return address",
};

static void write_frame(struct web_page *page, const struct record *record, size_t depth)
{
    const struct frame *frame = &record->frames.items[depth];
    bool library = !frame->module || strstr(frame->module, ".so");
    html(page->out, "<li class=\"%s\"><span class=\"depth\">%zu</span><div>", library ? "library" : "",
         depth);
    if (frame->function)
        html(page->out, "<code>%.400s</code>", frame->function);
    else if (frame->offset.known && frame->module)
        html(page->out, "<code>%.100s+0x%lx</code>", frame->module, (uint64_t)frame->offset.value);
    else if (frame->offset.known)
        html(page->out, "<code>%s</code>", shown_word(page, frame->offset));
    else
        html(page->out, "<code>unknown</code>");
    if (frame->file)
        html(page->out, " <span class=\"quiet\" title=\"%.400s\">%.100s%s</span>", frame->file,
             path_base_name(frame->file),
             frame->line.known ? arena_format(page->arena, ":%ld", frame->line.value) : "");
    if (frame->function)
        html(page->out, " <span class=\"faint\">%s%.100s</span>", frame->module ? "in " : "", frame->module);
    html(page->out, "</div>");
    if (frame->inlined.value)
        html(page->out, "<span class=\"badge\">inline</span>");
    html(page->out, "<span class=\"badge trust-%s\" title=\"%s\">%.20s</span></li>\n",
         TRUST_NAMES[frame->trust], TRUST_MEANINGS[frame->trust],
         CHOICE_TEXT(TRUST_NAMES, frame->trust) ?: "unknown");
    if (frame->omitted.value > 0)
        html(page->out, "<li class=\"gap\">%s frames left out</li>",
             format_count(page->arena, frame->omitted.value));
}

static bool is_runtime(const struct record *record, const struct frame *frame)
{
    static const char *const STARTS[] = {"libc.so", "libc-2.",  "libpthread", "libstdc++",
                                         "libc++",  "libgcc_s", "ld-"};
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (text_starts_with(frame->module, STARTS[i]))
            return !frame->function || !text_equal(frame->function, record->symbol);
    return false;
}

/* An abort has a dozen frames of the runtime above the first that matters. */
static void write_frames(struct web_page *page, const struct record *record, size_t count)
{
    for (size_t depth = 0; depth < count;) {
        size_t run = 0;
        while (depth + run < count && is_runtime(record, &record->frames.items[depth + run]))
            run++;
        bool folded = run > FEWEST_FOLDED && run < count;
        if (folded)
            html(page->out,
                 "<li class=\"folded\"><details><summary>%zu frames of the runtime</summary>"
                 "<ol class=\"stack\">",
                 run);
        for (size_t end = depth + MAX(run, 1); depth < end; depth++)
            write_frame(page, record, depth);
        html_trusted(page->out, folded ? "</ol></details></li>" : "");
    }
}

static void write_sentences(struct web_page *page, const text_list *sentences, const char *classes)
{
    for (size_t i = 0; i < MIN(sentences->count, MOST_SENTENCES); i++)
        html(page->out, "<li class=\"%s\">%.1000s</li>", classes, shown_text(page, sentences->items[i]));
}

void part_stack(struct web_page *page, const struct record *record, const char *title, const char *note)
{
    size_t most = page->kind == PAGE_CRASH ? MOST_OWN_FRAMES : MOST_FRAMES;
    struct record shown = *record;
    if (page->website->redact)
        shown.message = NULL;
    GUARD(vector_release) text_list evidence = {0};
    evidence_list(page->arena, &shown, &evidence);
    card_start(page, title, note);
    html(page->out, "<div class=\"prose\"><p><b>%.1000s</b></p><ul>",
         shown_text(page, evidence_verdict(page->arena, record)));
    write_sentences(page, &evidence, "");
    write_sentences(page, &record->problems, "problem");
    html(page->out, "</ul>");
    if (record->instruction)
        html(page->out,
             "<p><span class=\"quiet\">Faulting instruction</span> <code class=\"boxed\">%.200s</code></p>",
             shown_text(page, record->instruction));
    html(page->out, "</div><ol class=\"stack\">");
    if (record->returned_from)
        html(page->out,
             "<li><span class=\"depth\">↩</span><div><code>%.400s</code></div>"
             "<span class=\"badge suspect\">just returned</span></li>",
             record->returned_from);
    write_frames(page, record, MIN(record->frames.count, most));
    if (record->frames.count > most)
        html(page->out, "<li class=\"gap\">%zu more frames</li>", record->frames.count - most);
    html(page->out, "</ol>");
    if (page->kind != PAGE_CRASH)
        write_link(page, page_address(page, PAGE_CRASH, record->id), "more", "All of this crash →");
    card_finish(page);
}
