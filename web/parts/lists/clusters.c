#include "web/parts/lists/clusters.h"

#include "base/text.h"
#include "epidemiology/snapshot.h"
#include "schema/rows/write.h"
#include "web/charts/timeline.h"
#include "web/pages/live/forms.h"
#include "web/parts/lists/table.h"
#include "web/parts/triage.h"

#include <math.h>

#define FUNCTION_SEPARATOR " | "

json_t *cluster_numbered(struct web_page *page, int64_t number, int64_t label)
{
    struct query query = web_query(page->website->store, "cluster", number);
    json_t *cluster = json_array_get(page_hold(page, rows_array(query, page->error)), 0);
    if (!cluster)
        return page_hold(page, json_pack("{ss}", "id", ""));
    json_object_update_missing(
        cluster, page_hold(page, snapshot_cluster(page->website->store, json_member_text(cluster, "id"),
                                                  page->error)));
    if (!json_member_text(cluster, "label"))
        json_object_set_new(cluster, "label", text_json(page_name_text(page, label)));
    return cluster;
}

void write_signature(struct web_page *page, const json_t *cluster)
{
    const char *signature = json_member_text(cluster, "signature");
    const char *prefix = arena_format(
        page->arena, "%s: ", json_member_text(cluster, "label") ? json_member_text(cluster, "label") : "");
    char *first = arena_copy(page->arena, signature);
    if (!first)
        return;
    first += text_starts_with(first, prefix) ? strlen(prefix) : 0;
    /* An assertion's condition tells its cluster from others of the same functions, so it comes before the
     * callers. */
    char *condition = text_ends_with(first, "]") ? strstr(first, " [") : NULL;
    if (condition)
        *condition++ = '\0';
    /* The functions of a deadlock wait for each other, and are not each other's callers. */
    const char *link = text_starts_with(signature, "deadlock: ") ? "↔" : "‹";
    for (char *name = first, *next; name; name = next) {
        if ((next = strstr(name, FUNCTION_SEPARATOR))) {
            *next = '\0';
            next += strlen(FUNCTION_SEPARATOR);
        }
        if (name == first)
            html(page->out, "<b>%.200s</b>", name);
        else
            html(page->out, " <span class=\"caller\">%s <span>%.120s</span></span>", link, name);
        if (name == first && condition)
            html(page->out, " <code class=\"cut\">%s</code>", condition);
    }
}

void link_cluster(struct web_page *page, const json_t *cluster)
{
    bool linked = link_start(page, PAGE_CLUSTER, json_member_text(cluster, "id"), "signature cut");
    write_signature(page, cluster);
    link_finish(page, linked);
}

void state_badge(struct web_page *page, const char *state)
{
    if (state && strcmp(state, "open"))
        html(page->out, "<span class=\"badge state %s\">%s</span>", state, state);
}

const struct sort *cluster_sorts(const struct web_page *page)
{
    static const struct sort SORTS[] = {
        {"cost", BY_PLACE},          {"crashes", BY_CRASHES},       {"hosts", BY_SPREAD},
        {"last_seen", BY_LAST_SEEN}, {"first_seen", BY_FIRST_SEEN}, {0}};
    return SORTS + !prices_given(&page->website->prices);
}

void clusters_keep_state(struct web_page *page, group_list *clusters, const char *state,
                         int64_t counts[STATE_COUNT])
{
    const uint8_t *states =
        cluster_states(page->arena, page->website->table, page->website->store, page->error);
    unsigned wanted = states_named(state);
    size_t kept = 0;
    if (!page_check(page, states != NULL))
        return;
    FOR_EACH (cluster, clusters) {
        if (counts)
            counts[states[cluster->value]]++;
        if (wanted >> states[cluster->value] & 1)
            clusters->items[kept++] = *cluster;
    }
    clusters->count = kept;
}

void clusters_keep_listed(const struct web_page *page, group_list *clusters, struct page_listing *listing)
{
    if (listing->sort.key == BY_PLACE)
        FOR_EACH (cluster, clusters) {
            double cost = cost_of(page->website, cluster->value, cluster->crashes);
            cluster->place = isnan(cost) ? -1 : (int64_t)fmin(cost * 1e4, 1e18);
        }
    listing->total = clusters->count;
    groups_keep(clusters, listing->sort.key, listing->sort.ascending, listing->from, listing->rows);
}

static void write_clues(struct web_page *page, const struct cohort_summary *cluster)
{
    const struct factor_summary *factor = cluster->factors.count ? cluster->factors.items : NULL;
    if (cluster->onset != NO_TIME)
        html(page->out, "<span class=\"badge watch\">rose %s</span>",
             format_date(page->arena, known(cluster->onset)));
    if (cluster->pattern == PATTERN_CRASH_LOOP)
        html(page->out, "<span class=\"badge\">crash loop</span>");
    if (cluster->pattern == PATTERN_HARDWARE)
        html(page->out, "<span class=\"badge suspect\">suspect host</span>");
    else if (factor && factor->title)
        html(page->out, "<span class=\"badge factor\">follows %.50s</span>", factor->title);
    else if (factor && !factor_names_the_program(factor))
        html(page->out, "<span class=\"badge factor\">%.30s: %.40s</span>", factor->dimension, factor->value);
}

static void write_about(struct web_page *page, const json_t *cluster, const struct crash_group *group)
{
    struct cohort_summary summary = cohort_from_json(page->arena, cluster);
    struct maybe first = time_known(summary.first_seen == NO_TIME ? group->first : summary.first_seen);
    link_cluster(page, cluster);
    html(page->out, "<div class=\"chips\">");
    link_label(page, json_member_text(cluster, "label"));
    state_badge(page, json_member_text(cluster, "state"));
    if (page->request && first.known && time_now() - first.value < DAY)
        html(page->out, "<span class=\"badge new\">new</span>");
    write_clues(page, &summary);
    write_ticket(page, json_member_text(cluster, "ticket"), "chip");
    html(page->out, "</div>");
}

static void write_row(struct web_page *page, const struct crash_group *group, const struct timeline *timeline,
                      bool can_pick)
{
    const json_t *cluster = cluster_numbered(page, group->value, group->majority);
    const char *id = json_member_text(cluster, "id");
    const char *box = arena_format(page->arena, PICKED "%s", id);
    html(page->out, "<tr>");
    if (can_pick)
        html(page->out,
             "<td class=\"pick\"><input type=\"checkbox\" name=\"%s\" aria-label=\"Select %s\"%s></td>", box,
             id, form_field(page, box) ? " checked" : "");
    html(page->out, "<td class=\"wide\">");
    write_about(page, cluster, group);
    html(page->out, "</td><td class=\"trend\">");
    chart_sparkline(page, timeline, colour_of_label(json_member_text(cluster, "label")));
    html(page->out, "</td><td class=\"number\"><b>%s</b></td><td class=\"number extra\">%s</td>",
         format_count(page->arena, group->crashes), format_count(page->arena, group->spread));
    if (prices_given(&page->website->prices))
        html(page->out, "<td class=\"number\">%s</td>",
             format_real(page->arena, cost_of(page->website, group->value, group->crashes)));
    write_seen(page, group);
    html(page->out, "</tr>\n");
}

void part_cluster_table(struct web_page *page, const group_list *clusters, const struct page_listing *listing)
{
    const struct html_column columns[] = {
        {"Cluster"},
        {"Trend", "trend"},
        {"Crashes", "number", "crashes"},
        {"Hosts", "number extra", "hosts"},
        {"Cost", "number", "cost", .left_out = !prices_given(&page->website->prices)},
        SEEN_COLUMNS,
        {0},
    };
    const struct timeline *timelines = timelines_of(page, clusters->members, clusters, CRASH_CLUSTER);
    table_start(page, "", listing, columns);
    FOR_EACH (cluster, clusters)
        write_row(page, cluster, &timelines[cluster - clusters->items], listing->can_pick);
    table_finish(page);
}

void part_cluster_card(struct web_page *page, const group_list *clusters, struct cluster_card card)
{
    if (!clusters->count)
        return;
    card_start(page, card.title, card.note);
    part_cluster_table(page, clusters, &(struct page_listing){0});
    write_link(page, card.more_address, "more", card.more);
    card_finish(page);
}

size_t clusters_keep_first(const struct web_page *page, group_list *clusters, size_t count)
{
    struct page_listing listing = listing_start(cluster_sorts(page), count);
    clusters_keep_listed(page, clusters, &listing);
    return listing.total;
}

void part_top_clusters(struct web_page *page, const member_list *members, const char *title, const char *all)
{
    GUARD(groups_release) group_list clusters = groups_of(page->website->table, members, CRASH_CLUSTER);
    size_t total = clusters_keep_first(page, &clusters, TOP_CLUSTERS);
    const char *note = total > clusters.count ? arena_format(page->arena, "The top %zu of %s", clusters.count,
                                                             format_count(page->arena, (int64_t)total))
                                              : NULL;
    part_cluster_card(page, &clusters, (struct cluster_card){title, note, all, "All these clusters →"});
}

const char *clusters_address(struct web_page *page, const char *filter, const char *value)
{
    if (!page->request)
        return NULL;
    const char *list = page_address(page, PAGE_CLUSTERS, NULL);
    if (!page_parameter(page, "state"))
        list = address_with(page->arena, list, "state", "all");
    for (const struct filter_kind *kind = FILTER_KINDS; !page->key && kind->name; kind++)
        if (!text_equal(kind->name, filter))
            list = address_with(page->arena, list, kind->name,
                                json_member_text(page->request->query, kind->name));
    return address_with(page->arena, list, filter, value);
}
