/* Crashes over time: the epidemic curve, sparklines, and the host-by-time map. */
#pragma once

#include "web/members.h"

/* Counts on the website's axis, by the colour of their label. A zeroed one is empty. */
struct timeline {
    int64_t counts[MOST_BUCKETS][COLOURS + 1], totals[MOST_BUCKETS];
    int64_t shown, off_axis, highest;
};

void timeline_add(struct timeline *timeline, const struct web_page *page, struct maybe time, int64_t label,
                  int64_t crashes);
void timeline_add_members(struct timeline *timeline, const struct web_page *page, const member_list *members);
/* The whole fleet's (PAGE_OVERVIEW), a cluster's or a host's; from the daily rollups where they will do. */
void timeline_load(struct timeline *timeline, struct web_page *page, enum page_kind kind, const char *key);

/* A moment to point out, or with `until` a span. */
struct marker {
    const char *caption;
    struct maybe time, until;
};

/* A card with the curve. */
void chart_curve(struct web_page *page, const struct timeline *timeline, struct marker marker);
/* A small one, for a table's cell. */
void chart_sparkline(struct web_page *page, const struct timeline *timeline, int colour);
/* The dates under a chart, as a piece of its SVG at height `y`. */
void chart_dates(struct web_page *page, int y);
/* A bucket's time, in words. */
const char *bucket_name(const struct web_page *page, int bucket);
/* The colours that a timeline uses, if they are several. */
void chart_legend(struct web_page *page, const struct timeline *timeline);

/* A card with a row for each of the foremost hosts: of these crashes, or for NULL of the fleet. */
void chart_host_map(struct web_page *page, const member_list *members);
