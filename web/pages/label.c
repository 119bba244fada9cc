/* A label's page: all the crashes of one mechanism. */
#include "epidemiology/snapshot.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/parts.h"

void write_label(struct web_page *page)
{
    GUARD(vector_release)
    member_list members = members_with(page->website->table, CRASH_LABEL, page_name_number(page, page->key));
    if (!members.count) {
        page_refuse(page, 404, "No crash has the label '%.80s'.", page->key);
        return;
    }
    struct cohort_summary cohort = cohort_from_json(
        page->arena, page_hold(page, snapshot_label(page->website->store, page->key, page->error)));
    const struct rule *rule = ruleset_find(page->website->ruleset, page->key);
    page_start(page, page->key);
    html(page->out,
         "<p class=\"crumb\">Label</p><h1><i class=\"dot c%d\"></i>%s</h1><p class=\"quiet\">%.300s</p>",
         colour_of_label(page->key), page->key, rule ? rule->summary : NULL);
    struct tally hosts = tally_hosts(page, &members);
    part_cohort_summary(page, &cohort, &members, &hosts);
    html(page->out, "<div class=\"columns\"><div>");
    part_cohort_charts(page, &cohort, &members);
    chart_host_map(page, &members, &hosts);
    part_top_clusters(page, &members, "Clusters", clusters_address(page, "label", page->key));
    chart_flame(page, &members);
    chart_shares(page, &members);
    html(page->out, "</div><aside>");
    part_rule(page, rule, NULL);
    part_spread(page, &members, &hosts);
    html(page->out, "</aside></div>");
    page_finish(page);
}
