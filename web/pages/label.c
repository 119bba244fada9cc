#include "rules/epidemiology/snapshot.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/parts.h"

enum { MOST_CLUSTERS = 10 };

static void write_clusters(struct web_page *page, const member_list *members)
{
    struct tally tally = tally_trait(page, members, TRAIT_CLUSTER, MOST_CLUSTERS);
    json_t *clusters = page_hold(page, json_array());
    FOR_EACH (count, &tally)
        json_array_append(clusters, cluster_numbered(page, count->value));
    card_start(page, "Clusters",
               tally.distinct > tally.count ? arena_format(page->arena, "The largest %zu of %s", tally.count,
                                                           format_count(page->arena, (int64_t)tally.distinct))
                                            : NULL);
    part_cluster_table(page, clusters, MOST_CLUSTERS);
    card_finish(page);
}

void write_label(struct web_page *page)
{
    const json_t *cohort = page_hold(page, snapshot_label(page->website->store, page->key, page->error));
    if (!cohort ||
        !page_check(page, json_is_object(cohort) || failure(page->error, "no label %s", page->key)))
        return;
    GUARD(vector_release) member_list members = members_of_page(page);
    const struct rule *rule = ruleset_find(page->website->ruleset, page->key);
    page_start(page, page->key);
    html(page->out,
         "<p class=\"crumb\">Label</p><h1><i class=\"dot c%d\"></i>%s</h1><p class=\"quiet\">%.300s</p>",
         colour_of_label(page->website, page->key), page->key, rule ? rule->summary : NULL);
    part_cohort_summary(page, cohort);
    html(page->out, "<div class=\"columns\"><div>");
    part_cohort_charts(page, cohort, &members);
    chart_host_map(page, &members);
    write_clusters(page, &members);
    chart_flame(page, &members);
    chart_shares(page, SHARES_OF_LABEL);
    html(page->out, "</div><aside>");
    part_rule(page, rule, NULL);
    part_spread(page, &members);
    html(page->out, "</aside></div>");
    page_finish(page);
}
