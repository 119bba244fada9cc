/* A rule's own words about a label or a tag. */
#include "web/parts/parts.h"

void part_rule(struct web_page *page, const struct rule *rule, const char *note)
{
    if (!rule || (!*rule->explanation && !*rule->advice))
        return;
    card_start(page, arena_format(page->arena, "About %s", rule->name), note);
    html(page->out, "<div class=\"prose\">");
    if (rule->is_tag)
        html(page->out, "<p><b>%.1000s</b></p>", rule->summary);
    write_paragraphs(page, rule->explanation);
    if (*rule->advice)
        html(page->out, "<h3>What to do</h3>");
    write_paragraphs(page, rule->advice);
    html(page->out, "</div>");
    card_finish(page);
}
