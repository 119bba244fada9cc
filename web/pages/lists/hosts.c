/* The list of hosts, with a tab for each verdict. */
#include "web/parts/lists/hosts.h"
#include "web/filter.h"
#include "web/pages/pages.h"

enum { ALL, SUSPECT, WATCH, MARKED, TABS };

static void keep_tab(struct web_page *page, group_list *hosts, struct tab tabs[TABS])
{
    size_t chosen = chosen_tab(page, "verdict", tabs, TABS), kept = 0;
    const bool *marked = hosts_marked(page, hosts);
    FOR_EACH (host, hosts) {
        bool is_in[TABS] = {
            [ALL] = true,
            [SUSPECT] = host->place < FIRST_WATCHED_PLACE,
            [WATCH] = host->place >= FIRST_WATCHED_PLACE && host->place < UNFLAGGED_PLACE,
            [MARKED] = marked[host - hosts->items],
        };
        for (size_t tab = 0; tab < TABS; tab++)
            tabs[tab].count += is_in[tab];
        if (is_in[chosen])
            hosts->items[kept++] = *host;
    }
    hosts->count = kept;
}

void write_host_list(struct web_page *page)
{
    struct tab tabs[] = {[ALL] = {"all", "All"},
                         [SUSPECT] = {"suspect", "Suspect"},
                         [WATCH] = {"watch", "To watch"},
                         [MARKED] = {"marked", "Marked"}};
    struct page_listing listing = listing_read(page, HOST_SORTS);
    GUARD(vector_release) member_list members = filter_members(page);
    GUARD(groups_release) group_list hosts = groups_of(page->website->table, &members, CRASH_HOST);
    if (page->request && !page_is_filtered(page))
        hosts_add_idle(page, &hosts);
    hosts_place_by_verdict(page, &hosts, !page_is_filtered(page));
    if (page_parameter(page, "name"))
        hosts_keep_named(page, &hosts, page_parameter(page, "name"));
    keep_tab(page, &hosts, tabs);
    hosts_keep_listed(page, &hosts, &listing);

    page_start_titled(
        page, "Hosts",
        "The evidence against a host is crashes that gather on one CPU, have a mechanism that points "
        "to hardware, or strike rare sites in unrelated programs.");
    write_tabs(page, "verdict", tabs, TABS);
    write_filter_bar(page, "name", "Search by name");
    html(page->out, "<section class=\"card list\">");
    if (hosts.count)
        part_host_table(page, &hosts, &listing);
    else if (members.count && !fleet_hosts(page->website))
        write_nothing(page, "No crash says which host it came from",
                      "A sidecar or 'epicore ingest --path-pattern' can supply that.");
    else
        write_no_rows(page, "hosts");
    write_pager(page, &listing);
    card_finish(page);
    int64_t idle = fleet_hosts(page->website) - (int64_t)listing.total;
    if (!page->request && idle > 0)
        html(page->out,
             "<p class=\"quiet\">The fleet also has %s without crashes, which a report does not list.</p>",
             counted((uint64_t)idle, "host").text);
    page_finish(page);
}
