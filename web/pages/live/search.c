/* The search for an id, a host or a symbol. */
#include "schema/crashes/clusters.h"
#include "schema/crashes/crashes.h"
#include "web/filter.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/hosts.h"

enum { SHORTEST_ID = 6, MOST_HOSTS = 10 };

/* An id, or the whole name of a host, can mean only one thing. */
static const char *only_answer(struct web_page *page, const char *text)
{
    struct store *store = page->website->store;
    int64_t number = 0;
    if (strlen(text) >= SHORTEST_ID && cluster_find(store, text, &number, NULL) && number)
        return page_address(page, PAGE_CLUSTER, text);
    if (strlen(text) >= SHORTEST_ID && crash_find_prefix(store, text, &number, NULL) && number)
        return page_address(page, PAGE_CRASH, text);
    return host_life(page, text) ? page_address(page, PAGE_HOST, text) : NULL;
}

static bool write_hosts(struct web_page *page, const char *text)
{
    struct value_set names = values_with_words(page->arena, page->website->table, CRASH_HOST, text);
    GUARD(vector_release) member_list members = members_in(page->website->table, &names);
    GUARD(groups_release) group_list hosts = groups_of(page->website->table, &members, CRASH_HOST);
    struct page_listing listing = listing_start(HOST_SORTS, MOST_HOSTS);
    hosts_place_by_verdict(page, &hosts, false);
    hosts_keep_listed(page, &hosts, &listing);
    if (!hosts.count)
        return false;
    card_start(page, "Hosts with that in their name", NULL);
    part_host_table(page, &hosts, &listing);
    write_link(page, address_with(page->arena, page_address(page, PAGE_HOSTS, NULL), "name", text), "more",
               "All these hosts →");
    card_finish(page);
    return true;
}

static void write_results(struct web_page *page, const char *text)
{
    GUARD(vector_release) member_list members = filter_members(page);
    part_top_clusters(page, &members, "Clusters with that symbol",
                      filter_kept(page, clusters_address(page, NULL, NULL)));
    if (write_hosts(page, text) || members.count)
        return;
    html(page->out, "<section class=\"card\">");
    write_nothing(page, "Nothing matches",
                  "This looks at the first three functions of each stack. The SQL console's view 'frames' "
                  "has the rest.");
    card_finish(page);
}

void write_search(struct web_page *page)
{
    const char *text = page_parameter(page, "q");
    if (text && (page->location = only_answer(page, text)))
        return;
    page_start(page, text ? text : "Search");
    html(page->out,
         "<h1>Search</h1>"
         "<p class=\"quiet\">A symbol or a part of one, a host, or the id of a crash or a cluster.</p>"
         "</header><div class=\"filters\"><form class=\"find\">");
    write_icon(page, "search");
    html(page->out, "<input type=\"search\" name=\"q\" value=\"%s\" aria-label=\"Search\"></form></div>",
         text ?: "");
    if (text)
        write_results(page, text);
    page_finish(page);
}
