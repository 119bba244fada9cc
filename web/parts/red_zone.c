/* The words under a crash's stack pointer, drawn as a stack. */
#include "web/parts/parts.h"

enum { MOST_WORDS = 16, FEWEST_FOLDED = 3 };

static bool is_alike(struct maybe a, struct maybe b)
{
    return a.known == b.known && a.value == b.value && a.hidden == b.hidden;
}

static void write_word(struct web_page *page, const struct record *record, const struct red_zone_word *word)
{
    /* `ret` pops its target, which leaves it just under the stack pointer. */
    bool popped = record->features.arrival == ARRIVAL_RETURN && word->offset.value == -8 &&
                  (word->value.known || word->value.hidden) && is_alike(word->value, record->features.target);
    bool telling = word->kind && word->kind != WORD_OTHER;
    html(page->out,
         "<div class=\"offset\">%ld</div><div class=\"word is-%s%s\">%s</div>"
         "<div class=\"meaning cut\" title=\"%.300s\">",
         word->offset.value, telling ? WORD_KIND_NAMES[word->kind] : "other", popped ? " popped" : "",
         word->value.hidden ? "hidden" : word_text(page->arena, word->value) ?: "not in the core",
         word->points_at);
    if (popped)
        html(page->out, "<span class=\"badge suspect\">taken by ret</span> ");
    if (telling && word->kind != WORD_ZERO)
        html(page->out, "<span class=\"quiet\">%s</span> ",
             word->kind == WORD_RETURN_ADDRESS ? "return address" : WORD_KIND_NAMES[word->kind]);
    html(page->out, "<code>%.200s</code></div>\n", word->points_at);
}

static size_t count_repeats(const struct red_zone_word *word, size_t most)
{
    size_t repeats = 0;
    while (repeats < most && is_alike(word[repeats + 1].value, word->value) &&
           word[repeats + 1].kind == word->kind)
        repeats++;
    return repeats;
}

/* Its name in this record's registers; a record need not have them, nor say its architecture. */
static const char *stack_pointer_name(const struct record *record)
{
    return record_register(record, "rsp").known ? "rsp" : "sp";
}

void part_red_zone(struct web_page *page, const struct record *record)
{
    const char *name = stack_pointer_name(record);
    struct maybe sp = record_register(record, name);
    if (!record->red_zone.count)
        return;
    card_start(page, "Red zone", "The words under the stack pointer: what finished calls left behind");
    html(page->out,
         "<div class=\"red-zone\"><div class=\"offset pointer\">%s →</div>"
         "<div class=\"word live\">live frames</div>"
         "<div class=\"meaning cut\"><code class=\"quiet\">%s</code></div>\n",
         name, sp.value ? arena_format(page->arena, "at %s", word_text(page->arena, sp)) : "");
    for (size_t i = 0, count = MIN(record->red_zone.count, MOST_WORDS); i < count; i++) {
        const struct red_zone_word *word = &record->red_zone.items[i];
        size_t repeats = count_repeats(word, count - i - 1);
        write_word(page, record, word);
        if (repeats >= FEWEST_FOLDED) {
            html(page->out,
                 "<div class=\"offset\">⋮</div><div class=\"word folded\">%s</div>"
                 "<div class=\"meaning quiet cut\">%zu more words, down to %ld</div>\n",
                 word->value.hidden ? "hidden" : "the same", repeats, word[repeats].offset.value);
            i += repeats;
        }
    }
    html(page->out, "<div></div><div class=\"grows\">↓ the stack grows</div></div>");
    card_finish(page);
}
