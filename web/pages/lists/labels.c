/* The list of labels. */
#include "web/charts/timeline.h"
#include "web/filter.h"
#include "web/pages/pages.h"
#include "web/parts/lists/clusters.h"
#include "web/parts/lists/table.h"

static void write_row(struct web_page *page, const struct crash_group *label, const struct timeline *timeline,
                      size_t all)
{
    const char *name = page_name_text(page, label->value);
    const struct rule *rule = name ? ruleset_find(page->website->ruleset, name) : NULL;
    html(page->out, "<tr><td class=\"wide\"><div class=\"who\"><i class=\"dot c%d\"></i>",
         colour_of_number(page->website, label->value));
    /* A label's own page is of all its crashes. */
    write_link(page,
               page_is_filtered(page) ? clusters_address(page, "label", name)
                                      : page_address(page, PAGE_LABEL, name ?: ""),
               "name", name);
    html(page->out, "</div><div class=\"cut quiet\">%.300s</div></td><td class=\"trend\">",
         rule ? rule->summary : NULL);
    chart_sparkline(page, timeline, colour_of_number(page->website, label->value));
    html(page->out, "</td><td class=\"number\"><b>%s</b></td>", format_count(page->arena, label->crashes));
    html(page->out, "<td class=\"number extra quiet\">%s</td>",
         format_share(page->arena, (double)label->crashes / (double)all));
    html(page->out, "<td class=\"number extra\">%s</td>", format_count(page->arena, label->spread));
    write_seen(page, label);
    html(page->out, "</tr>\n");
}

static void write_table(struct web_page *page, const group_list *labels, const member_list *members,
                        const struct page_listing *listing)
{
    static const struct html_column COLUMNS[] = {
        {"Label", "", "name"},
        {"Trend", "trend"},
        {"Crashes", "number", "crashes"},
        {"Share", "number extra"},
        {"Hosts", "number extra", "hosts"},
        SEEN_COLUMNS,
        {0},
    };
    const struct timeline *timelines = timelines_of(page, members, labels, CRASH_LABEL);
    table_start(page, "", listing, COLUMNS);
    FOR_EACH (label, labels)
        write_row(page, label, &timelines[label - labels->items], members->count);
    table_finish(page);
}

void write_label_list(struct web_page *page)
{
    static const struct sort SORTS[] = {{"crashes", BY_CRASHES},       {"name", BY_PLACE, true},
                                        {"hosts", BY_SPREAD},          {"last_seen", BY_LAST_SEEN},
                                        {"first_seen", BY_FIRST_SEEN}, {0}};
    struct page_listing listing =
        page->request ? listing_read(page, SORTS) : listing_start(SORTS, page->website->labels.count);
    GUARD(vector_release) member_list members = filter_members(page);
    GUARD(groups_release) group_list labels = groups_of(page->website->table, &members, CRASH_LABEL);
    groups_place_by_name(page->website->table, &labels);
    listing.total = labels.count;
    groups_keep(&labels, listing.sort.key, listing.sort.ascending, listing.from, listing.rows);

    page_start_titled(page, "Labels",
                      "A label is the mechanism of a crash. "
                      "One function can hide several, each with its own cause.");
    html(page->out, "</header>");
    write_filter_bar(page, "q", "Search by symbol");
    html(page->out, "<section class=\"card list\">");
    if (labels.count)
        write_table(page, &labels, &members, &listing);
    else
        write_no_rows(page, "labels");
    write_pager(page, &listing);
    card_finish(page);
    page_finish(page);
}
