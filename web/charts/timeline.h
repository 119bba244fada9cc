/* Crashes over time: the epidemic curve, sparklines, and the host-by-time map. */
#pragma once

#include "epidemiology/table/groups.h"
#include "web/page.h"

/* Counts on the website's axis, by the colour of their label. A zeroed one is empty. */
struct timeline {
    int64_t counts[MOST_BUCKETS][COLOURS + 1], totals[MOST_BUCKETS];
    int64_t shown, off_axis, highest;
};

/* Both are in the page's arena. */
struct timeline *timeline_of(struct web_page *page, const member_list *members);
/* One for each group, in their order. */
struct timeline *timelines_of(struct web_page *page, const member_list *members, const group_list *groups,
                              enum crash_column column);

/* A moment to point out, or with `until` a span. */
struct marker {
    const char *caption;
    struct maybe time, until;
};

/* A card with the curve. On a live page, a bar leads to its crashes. */
void chart_curve(struct web_page *page, const struct timeline *timeline, struct marker marker);
/* A small one, for a table's cell. */
void chart_sparkline(struct web_page *page, const struct timeline *timeline, int colour);
/* The dates under a chart, as a piece of its SVG at height `y`. */
void chart_dates(struct web_page *page, int y);
/* A bucket's time, in words. */
const char *bucket_name(const struct web_page *page, int bucket);
/* The colours that a timeline uses, if they are several. */
void chart_legend(struct web_page *page, const struct timeline *timeline);

/* A card with a row for each of the foremost hosts: of these crashes. The overview puts flagged ones first.
 */
struct tally;
void chart_host_map(struct web_page *page, const member_list *members, const struct tally *hosts);
