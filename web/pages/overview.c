/* The first page: the findings, then the whole fleet in charts. */
#include "web/charts/charts.h"
#include "web/charts/timeline.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/hosts.h"
#include "web/parts/lists/table.h"
#include "web/parts/parts.h"

#include <math.h>

static int64_t count_recent(const member_list *members)
{
    int64_t since = time_now() - DAY, count = 0;
    FOR_EACH_MEMBER (member, members)
        count += time_of(member) >= since;
    return count;
}

static const char *note_on_suspects(struct web_page *page)
{
    const struct overview *overview = &page->website->overview;
    GUARD(buffer_release) struct buffer note = {.limit = KIB};
    if (overview->suspects)
        buffer_add_item(&note, ", ", "%s still running", format_count(page->arena, running_suspects(page)));
    if (overview->watched)
        buffer_add_item(&note, ", ", "and %s to watch", format_count(page->arena, overview->watched));
    return note.size ? arena_copy(page->arena, buffer_text(&note)) : NULL;
}

static void write_header(struct web_page *page, const member_list *members, const int64_t states[STATE_COUNT])
{
    const struct website *website = page->website;
    struct arena *arena = page->arena;
    html(page->out, "<h1>Overview</h1>");
    if (website->axis.buckets)
        html(page->out, "<p class=\"quiet\">%s to %s</p>", bucket_name(page, 0),
             format_date(arena, known(axis_end(&website->axis) - 1)));
    html(page->out, "<dl class=\"figures\">");
    page_figure(page, "Crashes", format_count(arena, (int64_t)members->count),
                page->request ? arena_format(arena, "%s in 24 h", format_count(arena, count_recent(members)))
                              : NULL);
    int64_t clusters = website->table->counts[CRASH_CLUSTER].distinct,
            unresolved = states[STATE_OPEN] + states[STATE_REGRESSED];
    page_figure(page, "Clusters", format_count(arena, clusters),
                unresolved < clusters ? arena_format(arena, "%s unresolved", format_count(arena, unresolved))
                                      : NULL);
    if (states[STATE_REGRESSED])
        page_figure(page, "Regressed", format_count(arena, states[STATE_REGRESSED]), NULL);
    page_figure(page, "Hosts", format_count(arena, fleet_hosts(website)), NULL);
    page_figure(page, "Suspect hosts", format_count(arena, website->overview.suspects),
                note_on_suspects(page));
    double cost = members_cost(page, members);
    if (!isnan(cost))
        page_figure(page, "Cost", format_real(arena, cost), NULL);
    html(page->out, "</dl></header>");
}

static const char *why_no_findings(const struct website *website)
{
    if (!website->table->count)
        return NO_CRASHES_YET;
    if (!website->overview.crashes)
        return "The statistics are being worked out. Each cluster's page already explains its crashes.";
    if (website->overview.too_little_data)
        return "There is too little data to compare hosts or to find shared causes. Each cluster's page "
               "still explains its crashes.";
    return "Nothing stands out: no host is suspect, and no cluster has a shared cause or a sudden rise.";
}

static void write_label_table(struct web_page *page)
{
    static const struct html_column COLUMNS[] = {
        {"Label"}, {"Meaning", "extra wide"}, {"Share", "trend"}, {"Crashes", "number"}, {0}};
    const struct website *website = page->website;
    card_start(page, "Labels", "The mechanism of each crash");
    table_start(page, "dense", NULL, COLUMNS);
    FOR_EACH (count, &website->labels) {
        const char *label = count->text;
        const struct rule *rule = ruleset_find(website->ruleset, label);
        html(page->out, "<tr><td>");
        link_label(page, label);
        html(page->out,
             "</td><td class=\"wide extra\"><div class=\"cut quiet\">%.300s</div></td><td class=\"trend\">",
             rule ? rule->summary : NULL);
        chart_meter(page, (double)count->crashes / (double)website->labels.crashes,
                    arena_format(page->arena, "c%d", colour_of_label(label)));
        html(page->out, "</td><td class=\"number\"><b>%s</b></td></tr>\n",
             format_count(page->arena, count->crashes));
    }
    table_finish(page);
    card_finish(page);
}

/* It uses up the list. */
static void write_clusters(struct web_page *page, group_list *clusters, const char *title, const char *state)
{
    const char *all = page_address(page, PAGE_CLUSTERS, NULL);
    struct cluster_card card = {title,
                                prices_given(&page->website->prices) ? "Costliest first" : "Largest first",
                                all, "All clusters →"};
    if (state && page->request) {
        card.more_address = address_with(page->arena, all, "state", state);
        card.more = arena_format(page->arena, "All %s clusters →", state);
    }
    clusters_keep_first(page, clusters, TOP_CLUSTERS);
    part_cluster_card(page, clusters, card);
}

static void write_regressed(struct web_page *page, const group_list *open)
{
    GUARD(groups_release)
    group_list regressed = {.table = open->table, .members = open->members, .column = CRASH_CLUSTER};
    FOR_EACH (cluster, open)
        *vector_add(&regressed) = *cluster;
    clusters_keep_state(page, &regressed, "regressed", NULL);
    write_clusters(page, &regressed, "Regressed", "regressed");
}

void write_overview(struct web_page *page)
{
    GUARD(vector_release) member_list members = members_within(page->website->table, ALL_TIME);
    GUARD(groups_release) group_list open = groups_of(page->website->table, &members, CRASH_CLUSTER);
    int64_t states[STATE_COUNT] = {0};
    clusters_keep_state(page, &open, "unresolved", states);
    page_start(page, "Overview");
    write_header(page, &members, states);
    part_source_alerts(page);
    if (!part_findings(page))
        part_lead(page, "Finding", why_no_findings(page->website));
    if (states[STATE_REGRESSED])
        write_regressed(page, &open);
    if (members.count) {
        bool suspects = page->website->overview.suspects > 0;
        struct tally hosts = tally_fleet(page, CRASH_HOST, MOST_TALLIED_HOSTS);
        if (suspects)
            chart_host_map(page, &members, &hosts);
        chart_curve(page, timeline_of(page, &members), (struct marker){0});
        if (!suspects)
            chart_host_map(page, &members, &hosts);
        write_clusters(page, &open, "Top unresolved clusters", NULL);
        write_label_table(page);
        chart_shares(page, &members);
    }
    part_sources(page);
    part_gaps(page);
    page_finish(page);
}
