#include "web/charts/charts.h"
#include "web/parts/threads.h"

enum { MOST_SAMPLED = 200 };

void part_culprits(struct web_page *page, const member_list *members)
{
    GUARD(buffer_release) struct buffer numbers = {.limit = MIB};
    size_t sampled = MIN(members->count, MOST_SAMPLED), rows = 0;
    for (size_t i = 0; i < sampled; i++)
        buffer_add_item(&numbers, ",", "%u",
                        crash_value(members->items[i * members->count / sampled], CRASH_NUMBER));
    struct query query = query_start(page->website->store, web_assets, "parts/culprits.sql:commonest",
                                     arena_format(page->arena, "[%s]", buffer_text(&numbers)));
    while (query_next(&query)) {
        double share = (double)column_integer(&query, 1) / (double)sampled;
        if (!rows++) {
            card_start(page, "Bad pointers",
                       sampled < members->count ? "In an even sample of the crashes" : NULL);
            html(page->out, "<div class=\"spread\"><div class=\"group\">");
        }
        html(page->out, "<div class=\"cut\" title=\"%.300s\"><code>%.300s</code></div>",
             column_text(&query, 0), column_text(&query, 0));
        chart_meter(page, share, "fill");
        html(page->out, "<div class=\"number\">%s</div>", format_share(page->arena, share));
    }
    page_check(page, query_finish(&query, page->error));
    if (rows) {
        html(page->out, "</div></div>");
        card_finish(page);
    }
}
