#include "web/charts/timeline.h"

#include "base/time.h"
#include "web/parts/lists/listing.h"

#include <math.h>

enum {
    PLOT_TOP = 22,
    PLOT_HEIGHT = 150,
    PLOT_BOTTOM = PLOT_TOP + PLOT_HEIGHT,
    DATES = 8,
    SPARK_BARS = 30,
    SPARK_HEIGHT = 26
};

/* Copies of what a pass needs, which the compiler knows that the counts do not overlap. */
struct plotter {
    struct axis axis;
    const uint8_t *colour_ranks;
    /* Crashes come nearly in order, so most are in the bucket of the one before. It starts at `since`. */
    int bucket;
    int64_t since;
};

static struct plotter plotter_of(const struct website *website)
{
    return (struct plotter){website->axis, website->colour_ranks, -1};
}

static inline void add_member(struct timeline *timeline, struct plotter *plotter,
                              const struct crash_row *member)
{
    int64_t time = time_of(member);
    if (plotter->bucket < 0 || time < 0 ||
        (uint64_t)(time - plotter->since) >= (uint64_t)plotter->axis.step) {
        plotter->bucket = axis_bucket(&plotter->axis, time_known(time));
        plotter->since = plotter->axis.start + plotter->bucket * plotter->axis.step;
    }
    if (plotter->bucket < 0)
        timeline->off_axis++;
    else
        timeline
            ->counts[plotter->bucket][COLOURS - plotter->colour_ranks[crash_value(member, CRASH_LABEL)]]++;
}

static void sum_up(struct timeline *timeline)
{
    for (int bucket = 0; bucket < MOST_BUCKETS; bucket++) {
        for (int colour = 0; colour <= COLOURS; colour++)
            timeline->totals[bucket] += timeline->counts[bucket][colour];
        timeline->shown += timeline->totals[bucket];
        timeline->highest = MAX(timeline->highest, timeline->totals[bucket]);
    }
}

struct timeline *timeline_of(struct web_page *page, const member_list *members)
{
    struct timeline *timeline = arena_allocate(page->arena, 1, sizeof *timeline);
    struct plotter plotter = plotter_of(page->website);
    FOR_EACH_MEMBER (member, members)
        add_member(timeline, &plotter, member);
    sum_up(timeline);
    return timeline;
}

struct timeline *timelines_of(struct web_page *page, const member_list *members, const group_list *groups,
                              enum crash_column column)
{
    struct timeline *timelines = arena_allocate(page->arena, groups->count, sizeof *timelines);
    const uint32_t *places = group_places(page->arena, page->website->table, groups, column);
    struct plotter plotter = plotter_of(page->website);
    FOR_EACH_MEMBER (member, groups->own.items ? &groups->own : members) {
        uint32_t place = places[crash_value(member, column)];
        if (place)
            add_member(&timelines[place - 1], &plotter, member);
    }
    for (size_t i = 0; i < groups->count; i++)
        sum_up(&timelines[i]);
    return timelines;
}

const char *bucket_name(const struct web_page *page, int bucket)
{
    const struct axis *axis = &page->website->axis;
    struct maybe time = known(axis->start + bucket * axis->step);
    return axis->step < DAY ? format_moment(page->arena, time) : format_date(page->arena, time);
}

void chart_dates(struct web_page *page, int y)
{
    const struct axis *axis = &page->website->axis;
    int64_t span = axis->buckets * axis->step;
    int every = (axis->buckets + DATES - 1) / DATES;
    /* Clock times should be round ones, and meet each midnight. */
    while (axis->step < DAY && DAY % (every * axis->step) && every * axis->step % DAY)
        every++;
    int first = 0;
    while (axis->step < DAY && (axis->start + first * axis->step) % MIN(every * axis->step, DAY))
        first++;
    for (int bucket = first, tick = 0; bucket + every / 2 < axis->buckets; bucket += every, tick++) {
        int64_t time = axis->start + bucket * axis->step;
        enum time_style style = span > 400 * DAY ? AS_MONTH : time % DAY ? AS_CLOCK : AS_DAY;
        double x = axis_percent(axis, time);
        html(page->out,
             "<g class=\"tick%s\"><line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>"
             "<text x=\"%.2f%%\" y=\"%d\">%s</text></g>",
             tick % 3 ? " minor" : "", x, x, y, y + 4, x, y + 17, format_time(page->arena, time, style));
    }
}

/* A round number at or above `highest`, whose half is whole. */
static int64_t round_top(int64_t highest)
{
    static const int STEPS[] = {2, 4, 6, 8, 10, 12, 16};
    for (int64_t scale = 1;; scale *= 10)
        for (size_t i = 0; i < COUNT_OF(STEPS); i++)
            if (STEPS[i] * scale >= highest)
                return STEPS[i] * scale;
}

static void draw_grid(struct web_page *page, int64_t top)
{
    for (int half = 0; half <= 2; half++) {
        int y = PLOT_BOTTOM - half * PLOT_HEIGHT / 2;
        html(page->out,
             "<line class=\"grid\" x1=\"0\" x2=\"100%%\" y1=\"%d.5\" y2=\"%d.5\"/>"
             "<text class=\"end\" x=\"-8\" y=\"%d\">%s</text>",
             y, y, y + 4,
             top < 20000 ? format_count(page->arena, top * half / 2)
                         : arena_format(page->arena, "%ld%s", top * half / 2000, half ? "k" : ""));
    }
}

static const char *bucket_address(struct web_page *page, int bucket)
{
    const struct axis *axis = &page->website->axis;
    char since[TIME_TEXT_SIZE], until[TIME_TEXT_SIZE];
    const char *list = page->kind == PAGE_CRASHES ? list_address(page, "since", NULL) : crashes_address(page);
    if (!list)
        return NULL;
    list = address_with(page->arena, list, "since", time_to_text(axis->start + bucket * axis->step, since));
    return address_with(page->arena, list, "until",
                        time_to_text(axis->start + (bucket + 1) * axis->step, until));
}

static void draw_bar(struct web_page *page, const struct timeline *timeline, int bucket, int64_t top)
{
    double width = 100.0 / page->website->axis.buckets, y = PLOT_BOTTOM;
    const char *address = bucket_address(page, bucket);
    if (address)
        html(page->out, "<a href=\"%s\" tabindex=\"-1\">", address);
    html(page->out, "<g class=\"bar\"><title>%s: %s</title>", bucket_name(page, bucket),
         format_crashes(page->arena, timeline->totals[bucket]));
    for (int colour = 0; colour <= COLOURS; colour++) {
        double height = (double)timeline->counts[bucket][colour] * PLOT_HEIGHT / (double)top;
        y -= height;
        if (height > 0)
            html(page->out, "<rect class=\"c%d\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" height=\"%.1f\"/>",
                 colour, (bucket + 0.1) * width, 0.8 * width, MIN(y, PLOT_BOTTOM - 1), MAX(height, 1));
    }
    html_trusted(page->out, address ? "</g></a>" : "</g>");
}

static void draw_marker(struct web_page *page, const struct marker *marker)
{
    const struct axis *axis = &page->website->axis;
    double x = axis_percent(axis, marker->time.value - (marker->time.value - axis->start) % axis->step);
    double end = marker->until.known ? axis_percent(axis, marker->until.value) : 100;
    html(page->out,
         "<g class=\"marker\"><rect x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"%d\"/>"
         "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"2\" y2=\"%d\"/>"
         "<text class=\"%s\" x=\"%.2f%%\" dx=\"%d\" y=\"13\">%s %s</text></g>",
         x, MAX(end - x, 0), PLOT_TOP, PLOT_HEIGHT, x, x, PLOT_BOTTOM, x > 50 ? "end" : "", x,
         x > 50 ? -6 : 6, marker->caption, format_date(page->arena, marker->time));
}

void chart_legend(struct web_page *page, const struct timeline *timeline)
{
    bool used[COLOURS + 1] = {0};
    int count = 0;
    for (int colour = 0; colour <= COLOURS; colour++) {
        for (int bucket = 0; bucket < MOST_BUCKETS; bucket++)
            used[colour] |= timeline->counts[bucket][colour] > 0;
        count += used[colour];
    }
    if (count < 2)
        return;
    html(page->out, "<p class=\"legend\">");
    for (int colour = 0; colour <= COLOURS; colour++)
        if (used[colour])
            html(page->out, "<span><i class=\"dot c%d\"></i>%s</span>", colour,
                 colour < COLOURS ? page->website->colours[colour] : "other labels");
    html(page->out, "</p>");
}

void chart_curve(struct web_page *page, const struct timeline *timeline, struct marker marker)
{
    const struct axis *axis = &page->website->axis;
    if (!timeline->shown)
        return;
    card_start(page, arena_format(page->arena, "Crashes per %s", axis->unit),
               timeline->off_axis
                   ? arena_format(page->arena, "Without %s whose time is unknown or far from the rest",
                                  format_crashes(page->arena, timeline->off_axis))
                   : NULL);
    html(page->out, "<div class=\"curve\"><svg role=\"img\" aria-label=\"Crashes over time\" height=\"%d\">",
         PLOT_BOTTOM + 22);
    int64_t top = round_top(timeline->highest);
    draw_grid(page, top);
    if (marker.time.known)
        draw_marker(page, &marker);
    for (int bucket = 0; bucket < axis->buckets; bucket++)
        if (timeline->totals[bucket])
            draw_bar(page, timeline, bucket, top);
    chart_dates(page, PLOT_BOTTOM);
    html(page->out, "</svg></div>");
    chart_legend(page, timeline);
    card_finish(page);
}

void chart_sparkline(struct web_page *page, const struct timeline *timeline, int colour)
{
    int buckets = page->website->axis.buckets, merged = MAX((buckets + SPARK_BARS - 1) / SPARK_BARS, 1);
    int bars = (buckets + merged - 1) / merged;
    int64_t sums[SPARK_BARS] = {0}, highest = 3; /* so that one crash does not look like a peak */
    /* Counted from the end, so that the newest bar is a whole one. */
    for (int bucket = 0; bucket < buckets; bucket++) {
        int64_t *sum = &sums[bars - 1 - (buckets - 1 - bucket) / merged];
        *sum += timeline->totals[bucket];
        highest = MAX(highest, *sum);
    }
    html(page->out,
         "<svg class=\"spark\" aria-hidden=\"true\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">"
         "<path class=\"c%d\" d=\"",
         4 * MAX(bars, 1), SPARK_HEIGHT, colour);
    for (int bar = 0; bar < bars; bar++)
        if (sums[bar])
            html(page->out, "M%d %dh3V%.0fh-3z", 4 * bar, SPARK_HEIGHT,
                 SPARK_HEIGHT - ceil((double)sums[bar] * SPARK_HEIGHT / (double)highest));
    html(page->out, "\"/></svg>");
}
