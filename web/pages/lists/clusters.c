/* The list of clusters, with a tab for each triage state. */
#include "web/parts/lists/clusters.h"
#include "web/census/filter.h"
#include "web/pages/pages.h"
#include "web/parts/triage.h"

static void write_table(struct web_page *page, const group_list *clusters, const struct page_listing *listing)
{
    if (!listing->can_pick) {
        part_cluster_table(page, clusters, listing);
        return;
    }
    form_start(page, own_address(page), "picking");
    part_cluster_table(page, clusters, listing);
    part_bulk_buttons(page);
    html(page->out, "</form>");
}

void write_cluster_list(struct web_page *page)
{
    struct tab tabs[] = {[STATE_OPEN] = {"open", "Open"},
                         [STATE_REGRESSED] = {"regressed", "Regressed"},
                         [STATE_RESOLVED] = {"resolved", "Resolved"},
                         [STATE_IGNORED] = {"ignored", "Ignored"},
                         [STATE_ANY] = {"all", "All"}};
    int64_t counts[COUNT_OF(tabs)];
    struct page_listing listing = listing_read(page, cluster_sorts(page));
    listing.can_pick = page_may_change(page);
    GUARD(vector_release) member_list members = filter_members(page);
    GUARD(groups_release) group_list clusters = groups_of(page, &members, TRAIT_CLUSTER);
    clusters_keep_state(page, &clusters,
                        page->request ? chosen_tab(page, "state", tabs, COUNT_OF(tabs)) : STATE_ANY, counts);
    clusters_keep_listed(page, &clusters, &listing);
    for (size_t i = 0; i < COUNT_OF(tabs); i++)
        tabs[i].count = counts[i];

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
