/* The list of crashes. */
#include "web/parts/lists/crashes.h"
#include "web/charts/timeline.h"
#include "web/filter.h"
#include "web/pages/pages.h"

void write_crash_list(struct web_page *page)
{
    struct page_listing listing = listing_read(page, CRASH_SORTS);
    GUARD(vector_release) member_list members = filter_members(page);
    GUARD(vector_release) member_list listed = crashes_listed(page, &members, &listing);

    page_start_titled(page, "Crashes", "Each core that was read, one by one.");
    html(page->out, "</header>");
    write_filter_bar(page, "q", "Search by symbol");
    chart_curve(page, timeline_of(page, &members), (struct marker){0});
    html(page->out, "<section class=\"card list\">");
    if (listed.count)
        part_crash_table(page, &listed, &listing);
    else
        write_no_rows(page, "crashes");
    write_pager(page, &listing);
    card_finish(page);
    page_finish(page);
}
