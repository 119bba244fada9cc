/* What the pages of a cluster, a label and a study start with. */
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/parts/parts.h"

#include <math.h>

static void write_time_figure(struct web_page *page, const char *caption, struct maybe time)
{
    html(page->out, "<div><dt>%s</dt><dd>", caption);
    write_time(page, time, AS_DATE);
    html(page->out, "</dd></div>");
}

double members_cost(const struct web_page *page, const member_list *members)
{
    double total = NAN;
    if (prices_given(&page->website->prices))
        FOR_EACH_MEMBER (member, members) {
            double cost = cost_of(page->website, crash_value(member, CRASH_CLUSTER), 1);
            if (!isnan(cost))
                total = isnan(total) ? cost : total + cost;
        }
    return total;
}

void part_cohort_summary(struct web_page *page, const struct cohort_summary *cohort,
                         const member_list *members, const struct tally *hosts)
{
    struct arena *arena = page->arena;
    int64_t crashes = (int64_t)members->count, on_suspects = cohort->on_suspect_hosts;
    double cost = members_cost(page, members),
           share = (double)crashes / (double)MAX(page->website->table->count, 1);
    struct maybe first = {0}, last = {0};
    FOR_EACH_MEMBER (member, members)
        if (time_of(member) >= 0) {
            first = known(first.known ? MIN(first.value, time_of(member)) : time_of(member));
            last = known(MAX(last.value, time_of(member)));
        }
    html(page->out, "<dl class=\"figures\">");
    page_figure(page, "Crashes", format_count(arena, crashes),
                arena_format(arena, "%s of all", format_share(arena, share)));
    if (cohort->episodes < cohort->crashes)
        page_figure(page, "Episodes", format_count(arena, cohort->episodes), "a crash loop is one");
    int64_t names = (int64_t)hosts->distinct;
    page_figure(page, "Hosts", format_count(arena, names),
                cohort->hosts > names
                    ? arena_format(arena, "%s with reused names apart", format_count(arena, cohort->hosts))
                    : NULL);
    if (on_suspects)
        page_figure(page, "On suspect hosts", format_count(arena, on_suspects), NULL);
    if (cohort->in_ci)
        page_figure(page, "In CI", format_count(arena, cohort->in_ci), NULL);
    if (!isnan(cost))
        page_figure(page, "Cost", format_real(arena, cost), NULL);
    write_time_figure(page, "First seen", first);
    write_time_figure(page, "Last seen", last);
    html(page->out, "</dl></header>");
    part_lead(page, "Finding", cohort->finding);
    if (!part_findings(page))
        part_lead(page, SPLIT_CAPTION, cohort->split);
}

void part_cohort_charts(struct web_page *page, const struct cohort_summary *cohort,
                        const member_list *members)
{
    chart_curve(page, timeline_of(page, members),
                (struct marker){"Onset", time_known(cohort->onset), time_known(cohort->step.until)});
    chart_forest(page, cohort);
}
