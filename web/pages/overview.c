#include "base/text.h"
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/parts.h"

#include <math.h>

enum { TOP_CLUSTERS = 10 };

static double total_cost(const struct website *website)
{
    double total = NAN;
    for (size_t i = 0; i < json_array_size(website->labels); i++) {
        double cost = cohort_cost(json_array_get(website->labels, i), &website->prices);
        if (!isnan(cost))
            total = isnan(total) ? cost : total + cost;
    }
    return total;
}

static void write_header(struct web_page *page)
{
    const struct website *website = page->website;
    struct arena *arena = page->arena;
    int64_t watched = count_at(website->overview, "watched");
    html(page->out, "<h1>Overview</h1>");
    if (website->axis.buckets)
        html(page->out, "<p class=\"quiet\">%s to %s</p>", bucket_name(page, 0),
             format_date(arena, known(website->axis.start + website->axis.buckets * website->axis.step - 1)));
    html(page->out, "<dl class=\"figures\">");
    page_figure(page, "Crashes", format_count(arena, count_at(website->overview, "crashes")), NULL);
    page_figure(page, "Clusters", format_count(arena, website->cluster_count), NULL);
    page_figure(page, "Hosts", format_count(arena, count_at(website->overview, "hosts")), NULL);
    page_figure(page, "Suspect hosts", format_count(arena, count_at(website->overview, "suspects")),
                watched ? arena_format(arena, "and %s to watch", format_count(arena, watched)) : NULL);
    if (!isnan(total_cost(website)))
        page_figure(page, "Cost", format_real(arena, total_cost(website)), NULL);
    html(page->out, "</dl></header>");
}

static void write_no_findings(struct web_page *page)
{
    const json_t *overview = page->website->overview;
    html(page->out, "<article class=\"finding lead\"><p class=\"kind\">Finding</p><p>%s</p></article>",
         !count_at(overview, "crashes") ? "There are no crashes yet. 'epicore ingest FOLDER' stores some."
         : json_is_true(json_object_get(overview, "too_little_data"))
             ? "There is too little data to compare hosts or to find shared causes. Each cluster's page "
               "still explains its crashes."
             : "Nothing stands out: no host is suspect, and no cluster has a shared cause or a sudden rise.");
}

static void write_label_table(struct web_page *page)
{
    const struct website *website = page->website;
    json_t *cohort;
    size_t index;
    card_start(page, "Labels", "The mechanism of each crash");
    html(page->out, "<table class=\"dense\"><thead><tr><th>Label</th><th class=\"extra "
                    "wide\">Meaning</th><th class=\"trend\">Share</th>"
                    "<th class=\"number\">Crashes</th><th class=\"number\">Hosts</th></tr></thead><tbody>\n");
    json_array_foreach (website->labels, index, cohort) {
        const char *label = member_text(cohort, "label");
        const struct rule *rule = ruleset_find(website->ruleset, label);
        html(page->out, "<tr><td>");
        link_label(page, label);
        html(page->out,
             "</td><td class=\"wide extra\"><div class=\"cut quiet\">%.300s</div></td><td class=\"trend\">",
             rule ? rule->summary : NULL);
        chart_meter(page, real_at(cohort, "crashes") / real_at(website->overview, "crashes"),
                    arena_format(page->arena, "c%d", colour_of_label(website, label)));
        html(page->out, "</td><td class=\"number\"><b>%s</b></td><td class=\"number\">%s</td></tr>\n",
             format_count(page->arena, count_at(cohort, "crashes")),
             format_count(page->arena, count_at(cohort, "hosts")));
    }
    html(page->out, "</tbody></table>");
    card_finish(page);
}

static const char *ranking_of(const struct website *website)
{
    return prices_given(&website->prices) ? "Dearest first" : "Largest first";
}

void write_overview(struct web_page *page)
{
    const struct website *website = page->website;
    page_start(page, "Overview");
    write_header(page);
    if (!part_findings(page))
        write_no_findings(page);
    if (json_array_size(website->clusters)) {
        struct timeline *timeline = arena_allocate(page->arena, 1, sizeof *timeline);
        timeline_load(timeline, page, PAGE_OVERVIEW, NULL);
        bool suspects = count_at(website->overview, "suspects") > 0;
        if (suspects)
            chart_host_map(page, NULL);
        chart_curve(page, timeline, (struct marker){0});
        if (!suspects)
            chart_host_map(page, NULL);
        card_start(page, "Top clusters", ranking_of(website));
        part_cluster_table(page, website->clusters, TOP_CLUSTERS);
        bool linked = link_start(page, PAGE_CLUSTERS, NULL, "more");
        html(page->out, "All clusters →");
        link_finish(page, linked);
        card_finish(page);
        write_label_table(page);
        chart_shares(page, SHARES_OF_ALL);
    }
    part_gaps(page);
    page_finish(page);
}

void write_cluster_list(struct web_page *page)
{
    const struct website *website = page->website;
    int64_t listed = (int64_t)json_array_size(website->clusters);
    page_start(page, "Clusters");
    html(page->out, "<h1>Clusters</h1><p class=\"quiet\">A cluster is the crashes with one mechanism in the "
                    "same functions.</p></header>");
    card_start(page,
               arena_format(page->arena, "%s of %s", format_count(page->arena, listed),
                            format_count(page->arena, website->cluster_count)),
               arena_format(page->arena, "%s%s", ranking_of(website),
                            listed < website->cluster_count ? "; 'epicore clusters' lists the rest" : ""));
    part_cluster_table(page, website->clusters, SIZE_MAX);
    card_finish(page);
    page_finish(page);
}

void write_host_list(struct web_page *page)
{
    const struct website *website = page->website;
    page_start(page, "Hosts");
    html(page->out, "<h1>Hosts</h1><p class=\"quiet\">Bad hardware breaks unrelated code in one place, so "
                    "the evidence against a "
                    "host is its crashes at sites that are rare in the fleet.</p></header>");
    if (json_array_size(website->hosts)) {
        card_start(page,
                   arena_format(page->arena, "%s of %s",
                                format_count(page->arena, (int64_t)json_array_size(website->hosts)),
                                format_count(page->arena, count_at(website->overview, "hosts"))),
                   "Flagged hosts first, then most crashes; 'epicore hosts' lists all");
        part_host_table(page, website->hosts, SIZE_MAX);
        card_finish(page);
    } else {
        html(page->out,
             "<article class=\"finding lead\"><p>No crash says which host it came from. A sidecar or "
             "'epicore ingest --path-pattern' can supply that.</p></article>");
    }
    page_finish(page);
}
