/* The list of clusters, with a tab for each triage state. */
#include "web/parts/lists/clusters.h"
#include "web/filter.h"
#include "web/pages/pages.h"
#include "web/parts/changes.h"
#include "web/parts/triage.h"

static void write_table(struct web_page *page, const group_list *clusters, const struct page_listing *listing)
{
    if (!listing->can_pick) {
        part_cluster_table(page, clusters, listing);
        return;
    }
    change_form_start(page, own_address(page), "picks", "picking", false);
    part_bulk_buttons(page);
    part_cluster_table(page, clusters, listing);
    html(page->out, "</form>");
}

void write_cluster_list(struct web_page *page)
{
    int64_t counts[STATE_COUNT] = {0};
    struct page_listing listing = listing_read(page, cluster_sorts(page));
    listing.can_pick = page_may_change(page);
    /* Each tab has its count, so the state is chosen among the clusters and not among the crashes. */
    struct crash_filter filter = page_filter(page);
    const char *state = TAKE(filter.values[filter_named("state") - FILTER_KINDS]) ?: "unresolved";
    GUARD(vector_release) member_list members = page_select(page, &filter);
    GUARD(groups_release) group_list clusters = groups_of(page->website->table, &members, CRASH_CLUSTER);
    int64_t all = (int64_t)clusters.count;
    clusters_keep_state(page, &clusters, page->request ? state : "all", counts);
    clusters_keep_listed(page, &clusters, &listing);
    const struct tab tabs[] = {{"unresolved", "Unresolved", counts[STATE_OPEN] + counts[STATE_REGRESSED]},
                               {"open", "Open", counts[STATE_OPEN]},
                               {"regressed", "Regressed", counts[STATE_REGRESSED]},
                               {"resolved", "Resolved", counts[STATE_RESOLVED]},
                               {"ignored", "Ignored", counts[STATE_IGNORED]},
                               {"all", "All", all}};

    page_start_titled(page, "Clusters", "A cluster is the crashes with one mechanism in the same functions.");
    write_tabs(page, "state", tabs, COUNT_OF(tabs));
    write_filter_bar(page, "q", "Search by symbol");
    html(page->out, "<section class=\"card list\">");
    if (clusters.count)
        write_table(page, &clusters, &listing);
    else
        write_no_rows(page, "clusters");
    write_pager(page, &listing);
    card_finish(page);
    page_finish(page);
}
