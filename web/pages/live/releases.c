/* The list of releases, and two of them compared. */
#include "triage/releases.h"
#include "base/text.h"
#include "triage/comparison.h"
#include "web/filter.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/table.h"

#include <math.h>

enum { MOST_RELEASES = 200, CLUSTERS_OF_A_CHANGE = 50 };

static const char *comparison_address(struct web_page *page, const char *old, const char *new)
{
    const char *address = filter_kept(page, page_address(page, PAGE_RELEASES, NULL));
    return address_with(page->arena, address_with(page->arena, address, "old", old), "new", new);
}

/* The next in the list that is of the same program, or NULL. */
static const char *predecessor(const json_t *releases, size_t index)
{
    const char *program = json_member_text(json_array_get(releases, index), "program");
    while (++index < json_array_size(releases))
        if (text_equal(program, json_member_text(json_array_get(releases, index), "program")))
            return json_member_text(json_array_get(releases, index), "release");
    return NULL;
}

static void write_release(struct web_page *page, const json_t *releases, size_t index)
{
    const json_t *release = json_array_get(releases, index);
    const char *name = json_member_text(release, "release"), *old = predecessor(releases, index);
    html(page->out, "<tr><td class=\"wide\"><div class=\"who\">");
    write_link(page, clusters_address(page, "release", name), "name", name);
    html(page->out, "</div><div class=\"cut quiet\">%.80s</div></td><td class=\"number\"><b>%s</b></td>",
         json_member_text(release, "program"), format_count(page->arena, count_at(release, "crashes")));
    html(page->out,
         "<td class=\"number extra\">%s</td><td class=\"number extra\">%s</td><td class=\"number\">%s</td>",
         format_count(page->arena, count_at(release, "hosts")),
         format_count(page->arena, count_at(release, "clusters")),
         format_count(page->arena, count_at(release, "new_clusters")));
    html(page->out, "<td class=\"number quiet spare\">");
    write_time(page, time_at(release, "first_seen"), AS_DATE);
    html(page->out, "</td><td class=\"number quiet extra\">");
    write_time(page, time_at(release, "last_seen"), AS_DATE);
    html(page->out, "</td><td>");
    write_link(page, old ? comparison_address(page, old, name) : NULL, "", "Compare");
    html(page->out, "</td></tr>\n");
}

static void write_list(struct web_page *page, const json_t *releases)
{
    static const struct html_column COLUMNS[] = {{"Release"},
                                                 {"Crashes", "number"},
                                                 {"Hosts", "number extra"},
                                                 {"Clusters", "number extra"},
                                                 {"New", "number"},
                                                 SEEN_COLUMNS,
                                                 {"Changes"},
                                                 {0}};
    size_t count = json_array_size(releases);
    html(page->out, "<section class=\"card list\">");
    if (count) {
        table_start(page, "", NULL, COLUMNS);
        for (size_t i = 0; i < MIN(count, (size_t)MOST_RELEASES); i++)
            write_release(page, releases, i);
        table_finish(page);
        write_pager(page, &(struct page_listing){.rows = MOST_RELEASES, .total = count});
    } else {
        write_nothing(page, "No crash here has a release",
                      arena_format(page->arena,
                                   "Give crashes the label 'release', or run: epicore symbols push "
                                   "BUILD_FOLDER --release NAME --server %s",
                                   page->request->url));
    }
    card_finish(page);
}

static void write_compared(struct web_page *page, const json_t *cluster)
{
    const char *change = json_member_text(cluster, "change"), *tone = "";
    if (text_equal(change, "new") || text_equal(change, "more"))
        tone = "suspect";
    else if (text_equal(change, "gone") || text_equal(change, "fewer"))
        tone = "ok";
    html(page->out, "<tr><td class=\"wide\">");
    link_cluster(page, cluster);
    html(page->out, "<div class=\"chips\"><span class=\"badge %s\">%s</span>", tone, change);
    state_badge(page, json_member_text(cluster, "state"));
    html(page->out, "</div></td><td class=\"number\">%s</td><td class=\"number\">%s</td>",
         format_count(page->arena, count_at(cluster, "old_crashes")),
         format_count(page->arena, count_at(cluster, "new_crashes")));
    html(page->out, "<td class=\"number extra\">%s</td><td class=\"number extra\">%s</td></tr>\n",
         format_real(page->arena, real_at(cluster, "old_rate")),
         format_real(page->arena, real_at(cluster, "new_rate")));
}

static void write_side(struct web_page *page, const json_t *side, const char *unit)
{
    double rate = real_at(side, "rate");
    page_figure(page, utf8_copy(page->arena, json_member_text(side, "release"), 60),
                format_crashes(page->arena, count_at(side, "crashes")),
                isnan(rate)
                    ? NULL
                    : arena_format(page->arena, "%s in 1,000 %ss", format_real(page->arena, rate), unit));
}

static void write_comparison(struct web_page *page, const json_t *comparison)
{
    static const struct html_column COLUMNS[] = {{"Cluster"},
                                                 {"Old", "number"},
                                                 {"New", "number"},
                                                 {"Old rate", "number extra"},
                                                 {"New rate", "number extra"},
                                                 {0}};
    const json_t *clusters = json_object_get(comparison, "clusters");
    bool is_estimate = text_equal(json_member_text(comparison, "basis"), "estimate");
    card_start(page, "What changed",
               is_estimate ? "Exposure is estimated; the inventory's label 'release' would give the real one"
                           : "Exposure is from the inventory");
    html(page->out, "<div class=\"prose\"><dl class=\"figures small\">");
    write_side(page, json_object_get(comparison, "old"), json_member_text(comparison, "unit"));
    write_side(page, json_object_get(comparison, "new"), json_member_text(comparison, "unit"));
    html(page->out, "</dl></div>");
    table_start(page, "", NULL, COLUMNS);
    FOR_EACH_ITEM (cluster, clusters)
        write_compared(page, cluster);
    table_finish(page);
    if (comparison_unlisted(comparison))
        html(page->out,
             "<div class=\"pager\"><span>The largest %d of each change are shown, and %s smaller ones are "
             "not</span></div>",
             CLUSTERS_OF_A_CHANGE, format_count(page->arena, (int64_t)comparison_unlisted(comparison)));
    write_link(page, filter_kept(page, page_address(page, PAGE_RELEASES, NULL)), "more", "All releases →");
    card_finish(page);
}

static void compare(struct web_page *page, const member_list *members, const char *old, const char *new)
{
    bool is_unknown;
    struct comparison_request request = {old, new, .count = CLUSTERS_OF_A_CHANGE};
    json_t *comparison = releases_compare(page->website->store, page->website->table, members, request,
                                          &is_unknown, page->error);
    if (is_unknown) {
        page->status = 404;
        html(page->out, "<p class=\"alert failing\" role=\"alert\">%s</p>",
             format_sentence(page->arena, page->error->message));
    } else if (page_hold(page, comparison)) {
        write_comparison(page, comparison);
    }
}

static void write_chooser(struct web_page *page, const json_t *releases, const char *old, const char *new)
{
    start_list_form(page, "condition", "old", "new");
    html(page->out,
         "<label for=\"old\">Compare</label><input id=\"old\" name=\"old\" list=\"releases\" value=\"%s\" "
         "required>"
         "<label for=\"new\">with</label><input id=\"new\" name=\"new\" list=\"releases\" value=\"%s\" "
         "required>"
         "<button class=\"button primary\">Compare</button><datalist id=\"releases\">",
         old ?: predecessor(releases, 0), new ?: json_member_text(json_array_get(releases, 0), "release"));
    for (size_t i = 0; i < MIN(json_array_size(releases), (size_t)MOST_RELEASES); i++)
        html(page->out, "<option value=\"%s\"></option>",
             json_member_text(json_array_get(releases, i), "release"));
    html(page->out, "</datalist></form>");
}

void write_releases(struct web_page *page)
{
    const char *old = page_parameter(page, "old"), *new = page_parameter(page, "new");
    GUARD(vector_release) member_list members = filter_members(page);
    struct store *store = page->website->store;
    const struct crash_table *table = page->website->table;
    bool compares = old && new;
    const json_t *releases = page_hold(page, compares ? release_names(store, page->error)
                                                      : releases_of(store, table, &members, page->error));
    page_start_titled(page, "Releases", "What each release has brought, newest first.");
    if (json_array_size(releases))
        write_chooser(page, releases, old, new);
    html(page->out, "</header>");
    write_filter_bar(page, "q", "Search by symbol");
    if (!compares)
        write_list(page, releases);
    else if (!page->failed)
        compare(page, &members, old, new);
    page_finish(page);
}
