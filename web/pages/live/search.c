/* The search for an id, a host, or anything that a crash has. */
#include "schema/search/search.h"
#include "epidemiology/listing.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/crashes.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/hosts.h"
#include "web/parts/lists/table.h"

enum { SHORTEST_ID = 6, MOST_SHOWN = 20 };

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

static void write_matches(struct web_page *page, const struct search_hit *hit)
{
    html(page->out, "<dl class=\"matches\">");
    for (const struct search_match *match = hit->matches; match < hit->matches + hit->match_count; match++) {
        html(page->out, "<dt>%s</dt><dd>", MATCH_NAMES[match->kind]);
        link_or_text(page, match->crash_id ? page_address(page, PAGE_CRASH, match->crash_id) : NULL, "",
                     arena_format(page->arena, "%.400s", match->text));
        html(page->out, "</dd>");
    }
    html(page->out, "</dl>");
}

static void write_clusters(struct web_page *page, const struct search *search)
{
    static const struct html_column COLUMNS[] = {{"Cluster, and what matched"}, {"Crashes", "number"}, {0}};
    card_start(page, search->closest ? "The closest clusters" : "Clusters",
               search->closest ? "None has every word" : NULL);
    table_start(page, "", NULL, COLUMNS);
    FOR_EACH (hit, &search->hits) {
        const json_t *cluster = cluster_numbered(page, hit->cluster, 0);
        html(page->out, "<tr><td class=\"wide\">");
        link_cluster(page, cluster);
        html(page->out, "<div class=\"chips\">");
        if (json_member_text(cluster, "label"))
            link_label(page, json_member_text(cluster, "label"));
        state_badge(page, hit->state);
        html(page->out, "</div>");
        write_matches(page, hit);
        html(page->out, "</td><td class=\"number\"><b>%s</b></td></tr>\n",
             format_count(page->arena, hit->crashes));
    }
    table_finish(page);
    if (!search->closest)
        write_link(page, clusters_address(page, "q", search->text), "more",
                   search->is_partial ? "That word is too common to rank: list them all →"
                                      : arena_format(page->arena, "All %s in a list →",
                                                     format_count(page->arena, (int64_t)search->total)));
    card_finish(page);
}

static void write_hosts(struct web_page *page, const struct search *search)
{
    static const struct html_column COLUMNS[] = {{"Host"}, {"Verdict"}, {0}};
    card_start(page, "Hosts", "With that in their name, or in the note of a mark");
    table_start(page, "dense", NULL, COLUMNS);
    FOR_EACH (host, &search->hosts) {
        html(page->out, "<tr><td class=\"wide\"><div class=\"who\">");
        link_host(page, host->name);
        html(page->out, "</div><div class=\"cut quiet\">%.400s</div></td><td>", host->note);
        verdict_badge(page, host_life(page, host->name));
        html(page->out, "</td></tr>\n");
    }
    table_finish(page);
    if (search->hosts.count == MOST_SHOWN)
        write_link(page,
                   address_with(page->arena, page_address(page, PAGE_HOSTS, NULL), "name", search->text),
                   "more", "All these hosts →");
    card_finish(page);
}

static void write_results(struct web_page *page, const char *text)
{
    bool with_messages = page_disclosure(page) != DISCLOSE_REDACTED;
    GUARD(search_release) struct search search = {page->website->store, text, with_messages};
    search_use_table(&search, page->website->table);
    if (!page_check(page, search_describe(&search, MOST_SHOWN, page->error)))
        return;
    if (search.hits.count)
        write_clusters(page, &search);
    if (search.hosts.count)
        write_hosts(page, &search);
    if (!search.hits.count && !search.hosts.count) {
        html(page->out, "<section class=\"card\">");
        write_nothing(page, "Nothing matches",
                      with_messages ? NULL : "This service hides messages, so they are not searched.");
        card_finish(page);
    }
    if (search.unindexed)
        html(page->out, "<p class=\"quiet\">The index has yet to read %s.</p>",
             format_crashes(page->arena, search.unindexed));
}

void write_search(struct web_page *page)
{
    const char *text = page_parameter(page, "q");
    if (text && (page->location = only_answer(page, text)))
        return;
    page_start(page, "Search");
    html(page->out, "<h1>Search</h1>"
                    "<p class=\"quiet\">A function, a file and line, a message, a host or an id. You can "
                    "also paste a log "
                    "line or a whole backtrace.</p>"
                    "</header><div class=\"filters\"><form class=\"find\">");
    write_icon(page, "search");
    html(page->out, "<input type=\"search\" name=\"q\" value=\"%s\" aria-label=\"Search\"></form></div>",
         text ?: "");
    if (text)
        write_results(page, text);
    page_finish(page);
}
