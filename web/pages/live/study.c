/* The page of any cohort that a filter and an SQL condition pick. */
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/filter.h"
#include "web/pages/live/user_query.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/crashes.h"
#include "web/parts/parts.h"

static void write_examples(struct web_page *page)
{
    static const char *const EXAMPLES[] = {"signal = 'SIGILL'", "symbol LIKE '%alloc%'",
                                           "label IN ('misaligned-stack', 'return-to-null')",
                                           "id IN (SELECT crash_id FROM tags WHERE tag = 'bit-flip')"};
    card_start(page, "Examples", NULL);
    html(page->out, "<div class=\"choices\">");
    for (size_t i = 0; i < COUNT_OF(EXAMPLES); i++)
        html(page->out, "<a href=\"%s\"><code>%s</code></a>", list_address(page, "where", EXAMPLES[i]),
             EXAMPLES[i]);
    html(page->out, "</div>");
    card_finish(page);
}

static void write_cohort(struct web_page *page, const member_list *members)
{
    const struct cohort_summary *cohort = &page->study->summary;
    struct tally hosts = tally_hosts(page, members);
    part_cohort_summary(page, cohort, members, &hosts);
    html(page->out, "<div class=\"columns\"><div>");
    part_cohort_charts(page, cohort, members);
    chart_host_map(page, members, &hosts);
    part_top_clusters(page, members, "Clusters", NULL);
    chart_flame(page, members);
    part_latest(page, members);
    html(page->out, "</div><aside>");
    part_spread(page, members, &hosts);
    html(page->out, "</aside></div>");
}

void write_study(struct web_page *page)
{
    GUARD(vector_release) member_list members = filter_members(page);
    member_list chosen = {members.items};
    FOR_EACH_MEMBER (member, &members) {
        const struct value_set *selected = page->study ? &page->study->selected : NULL;
        if (selected && crash_value(member, CRASH_NUMBER) < selected->size &&
            value_set_matches(selected, member))
            chosen.items[chosen.count++] = member;
    }
    members.count = chosen.count;
    page->unlisted = true;

    page_start_titled(page, "Study",
                      "The factors, the onset and the hosts of any cohort: "
                      "choose filters, or give a condition on the view 'crashes'.");
    write_filter_bar(page, "q", "Search by symbol");
    start_list_form(page, "condition", "where", NULL);
    html(page->out,
         "<label for=\"where\">WHERE</label>"
         "<input id=\"where\" name=\"where\" value=\"%s\"  spellcheck=\"false\""
         " placeholder=\"signal = 'SIGILL'\">"
         "<button class=\"button primary\">Study</button>",
         page_parameter(page, "where"));
    write_running_sign(page);
    html(page->out, "</form>");
    if (members.count) {
        write_cohort(page, &members);
    } else {
        html(page->out, "</header>");
        if (page->complaint || page->study)
            html(page->out, "<p class=\"alert %s\" role=\"alert\">%s</p>", page->complaint ? "failing" : "",
                 page->complaint ? page->complaint : "No crash meets that condition.");
        write_examples(page);
    }
    page_finish(page);
}
