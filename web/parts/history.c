#include "web/parts/history.h"

#include "epidemiology/history/wording.h"
#include "web/charts/history.h"

static void write_averages(struct web_page *page, const struct lead_up *lead_up)
{
    if (!lead_up->averages.count)
        return;
    card_start(page, "Pressure at the crash", "The kernel’s averages over 10 and 60 seconds");
    html(page->out, "<dl class=\"facts\">");
    FOR_EACH (average, &lead_up->averages)
        write_fact(page, average->title, level_text(average->series, average->value).text);
    html(page->out, "</dl>");
    card_finish(page);
}

void part_crash_history(struct web_page *page, const struct record *record)
{
    GUARD(lead_up_release) struct lead_up lead_up = {{page->website->store}};
    if (!page_check(page, lead_up_of_crash(&lead_up, record, page->error)))
        return;
    if (lead_up.strips.count) {
        const struct strip *first = lead_up.strips.items;
        card_start(page, "The half hour before",
                   first->stands_out ? "What was unusual for this host comes first" : "On its host");
        chart_history(page, &lead_up);
        card_finish(page);
    }
    write_averages(page, &lead_up);
}

void part_cluster_history(struct web_page *page, const struct cohort_summary *cluster)
{
    GUARD(lead_up_release) struct lead_up lead_up = {{page->website->store}};
    if (!page_check(page, lead_up_of_cluster(&lead_up, cluster, page->error)) || !lead_up.strips.count)
        return;
    card_start(page, "The half hour before",
               arena_format(page->arena, "The latest %s with host history, each aligned at its first crash",
                            counted(lead_up.crashes, "episode").text));
    chart_history(page, &lead_up);
    card_finish(page);
}
