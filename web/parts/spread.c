#include "web/charts/charts.h"
#include "web/parts/parts.h"

enum { MOST_VALUES = 4, MOST_KEYS = 4 };

static void write_group(struct web_page *page, const char *title, const struct tally *tally, size_t crashes,
                        enum trait trait)
{
    if (!tally->count)
        return;
    html(page->out, "<div class=\"group\"><h3>%.60s <small>%s</small></h3>", title,
         format_count(page->arena, (int64_t)tally->distinct));
    FOR_EACH (count, tally) {
        double share = (double)count->crashes / (double)crashes;
        html(page->out, "<div class=\"cut\" title=\"%.300s\">", count->text);
        if (trait == TRAIT_HOST)
            link_host(page, count->text);
        else
            html(page->out, "%.120s", count->text);
        html(page->out, "</div>");
        chart_meter(page, share,
                    trait == TRAIT_LABEL
                        ? arena_format(page->arena, "c%d", colour_of_label(page->website, count->text))
                        : "fill");
        html(page->out, "<div class=\"number\" title=\"%s\">%s</div>",
             format_crashes(page->arena, count->crashes), format_share(page->arena, share));
    }
    html(page->out, "</div>");
}

static void write_trait(struct web_page *page, const char *title, const member_list *members,
                        enum trait trait)
{
    struct tally tally = (trait == TRAIT_CPU ? tally_trait : tally_names)(page, members, trait, MOST_VALUES);
    FOR_EACH (count, &tally)
        if (trait == TRAIT_CPU)
            count->text = arena_format(page->arena, "CPU %d", (int)count->value - 1);
    write_group(page, title, &tally, members->count, trait);
}

void part_spread(struct web_page *page, const member_list *members)
{
    if (!members->count)
        return;
    card_start(page, "Spread", NULL);
    html(page->out, "<div class=\"spread\">");
    if (page->kind == PAGE_HOST) {
        write_trait(page, "Labels", members, TRAIT_LABEL);
    } else {
        write_trait(page, "Hosts", members, TRAIT_HOST);
        write_trait(page, "CPU models", members, TRAIT_CPU_MODEL);
        write_trait(page, "Logical CPUs", members, TRAIT_CPU);
    }
    write_trait(page, "Symbols", members, TRAIT_SYMBOL);
    write_trait(page, "Programs", members, TRAIT_PROGRAM);
    write_trait(page, "Builds", members, TRAIT_BUILD);
    struct key_tally keys[MOST_KEYS];
    for (size_t i = 0, count = tally_labels(page, members, MOST_VALUES, keys, MOST_KEYS); i < count; i++)
        write_group(page, keys[i].key, &keys[i].values, members->count, TRAIT_LABELS);
    html(page->out, "</div>");
    card_finish(page);
}
