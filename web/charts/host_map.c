/* A row for each host, and a cell for each bucket of time in which it crashed. */
#include "web/charts/timeline.h"
#include "web/parts/lists/hosts.h"
#include "web/parts/tally.h"

#include <math.h>

enum { ROWS = MOST_TALLIED_HOSTS, ROW_HEIGHT = 16 };

struct host_map_row {
    const char *host;
    const struct host_summary *life;
    struct timeline timeline;
};

struct host_map {
    struct host_map_row *items;
    size_t count, hosts;
};

static enum verdict verdict_in(const struct host_map_row *row)
{
    return row->life ? row->life->verdict : VERDICT_OK;
}

static void fill_rows(struct web_page *page, const member_list *members, const struct tally *commonest,
                      struct host_map *map)
{
    GUARD(groups_release) group_list hosts = {0};
    bool of_fleet = page->kind == PAGE_OVERVIEW;
    map->hosts = of_fleet ? (size_t)fleet_hosts(page->website) : commonest->distinct;
    FOR_EACH (host, commonest)
        *vector_add(&hosts) =
            (struct crash_group){.value = host->value, .crashes = host->crashes, .name = host->text};
    if (of_fleet) {
        hosts_place_by_verdict(page, &hosts, true);
        groups_keep(&hosts, BY_PLACE, true, 0, ROWS);
    }
    const struct timeline *timelines = timelines_of(page, members, &hosts, CRASH_HOST);
    FOR_EACH (host, &hosts)
        map->items[map->count++] =
            (struct host_map_row){host->name, host_life(page, host->name), timelines[host - hosts.items]};
}

static int by_birth(const void *a, const void *b)
{
    const struct host_map_row *first = a, *second = b;
    int order = COMPARE(first->life->from, second->life->from);
    return order ? order : COMPARE(second->timeline.shown, first->timeline.shown);
}

/* So that the short-lived guests of one bad machine make a staircase. */
static void order_leading_suspects(struct host_map *map)
{
    size_t suspects = 0;
    while (suspects < map->count && verdict_in(&map->items[suspects]) >= VERDICT_DRAINED)
        suspects++;
    qsort(map->items, suspects, sizeof *map->items, by_birth);
}

static int main_colour(const int64_t counts[COLOURS + 1])
{
    int best = 0;
    for (int colour = 1; colour <= COLOURS; colour++)
        if (counts[colour] > counts[best])
            best = colour;
    return best;
}

static void draw_row(struct web_page *page, const struct host_map_row *row, int64_t highest)
{
    const struct axis *axis = &page->website->axis;
    struct window life = window_overlap(life_window(row->life), (struct window){axis->start, axis_end(axis)});
    double start = axis_percent(axis, life.since), end = axis_percent(axis, life.until);
    double width = 100.0 / axis->buckets;
    html(page->out, "<div class=\"who\">");
    link_host(page, row->host);
    if (verdict_in(row) != VERDICT_OK)
        verdict_badge(page, row->life);
    html(page->out,
         "</div><svg role=\"img\" aria-label=\"Crashes over time\" height=\"%d\">"
         "<rect class=\"track\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\" rx=\"3\"/>",
         ROW_HEIGHT, start, MAX(end - start, 0));
    for (int bucket = 0; bucket < axis->buckets; bucket++) {
        int64_t crashes = row->timeline.totals[bucket];
        if (crashes)
            html(page->out,
                 "<rect class=\"c%d\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\" rx=\"2\""
                 " opacity=\"%.2f\"><title>%s: %s</title></rect>",
                 main_colour(row->timeline.counts[bucket]), (bucket + 0.06) * width, 0.88 * width,
                 highest > 1 ? 0.7 + 0.3 * log((double)crashes) / log((double)highest) : 1,
                 bucket_name(page, bucket), format_crashes(page->arena, crashes));
    }
    html(page->out, "</svg><div class=\"number\">%s</div>",
         format_count(page->arena, row->timeline.shown + row->timeline.off_axis));
}

static void write_legend(struct web_page *page, const struct host_map *map)
{
    struct timeline *drawn = arena_allocate(page->arena, 1, sizeof *drawn);
    FOR_EACH (row, map)
        for (int bucket = 0; bucket < MOST_BUCKETS; bucket++)
            drawn->counts[bucket][main_colour(row->timeline.counts[bucket])] += row->timeline.totals[bucket];
    chart_legend(page, drawn);
}

void chart_host_map(struct web_page *page, const member_list *members, const struct tally *hosts)
{
    struct host_map map = {arena_allocate(page->arena, ROWS, sizeof *map.items)};
    fill_rows(page, members, hosts, &map);
    order_leading_suspects(&map);
    int64_t highest = 0;
    FOR_EACH (row, &map)
        highest = MAX(highest, row->timeline.highest);
    if (!highest)
        return;
    card_start(page, "Hosts over time",
               arena_format(page->arena, "%s%s. The grey band is a host's life.",
                            page->kind != PAGE_OVERVIEW ? "The hosts with most crashes"
                                                        : "Flagged hosts first, then most crashes",
                            map.hosts > map.count
                                ? arena_format(page->arena, "; %zu of %s", map.count,
                                               format_count(page->arena, (int64_t)map.hosts))
                                : ""));
    html(page->out, "<div class=\"map\">");
    FOR_EACH (row, &map)
        draw_row(page, row, highest);
    html(page->out, "<div></div><svg aria-hidden=\"true\" height=\"22\">");
    chart_dates(page, 0);
    html(page->out, "</svg></div>");
    write_legend(page, &map);
    card_finish(page);
}
