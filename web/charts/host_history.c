/* A host's counters hour by hour, one under another, with its crashes marked; and its hardware's errors. */
#include "epidemiology/history/host_history.h"
#include "epidemiology/history/wording.h"
#include "web/charts/charts.h"
#include "web/parts/lists/table.h"

#include <math.h>

enum { HEIGHT = 40, MOST_ERROR_DAYS = 14 };
/* So that slight pressure does not fill the chart. */
static const double LEAST_PRESSURE_SCALE = 0.01, HOUR_WIDTH = 100.0 / WEEK_HOURS;

static void draw_series(struct web_page *page, const struct host_series *series,
                        const bool crashed[WEEK_HOURS])
{
    double top = fmax(series->highest, series->series->is_share ? LEAST_PRESSURE_SCALE : 0);
    html(page->out,
         "<figure><figcaption><span title=\"%.300s\">%.120s</span><small>at most "
         "<b>%s</b></small></figcaption>"
         "<svg aria-hidden=\"true\" height=\"%d\"><line class=\"grid\" x2=\"100%%\" y1=\"100%%\" "
         "y2=\"100%%\"/>",
         series->series->name, series->title, level_text(series->series, series->highest).text, HEIGHT);
    for (int hour = 0; hour < WEEK_HOURS; hour++) {
        if (isnan(series->peaks[hour]))
            continue;
        double height = fmax(HEIGHT * series->peaks[hour] / top, 1);
        html(page->out, "<rect x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.0f\" height=\"%.0f\"/>", hour * HOUR_WIDTH,
             HOUR_WIDTH, HEIGHT - round(height), round(height));
    }
    for (int hour = 0; hour < WEEK_HOURS; hour++)
        if (crashed[hour])
            html(page->out, "<rect class=\"crashed\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>",
                 hour * HOUR_WIDTH, HOUR_WIDTH);
    html(page->out, "</svg></figure>\n");
}

static void draw_week(struct web_page *page, const struct host_history *history, const member_list *members)
{
    struct window week = history->week;
    bool crashed[WEEK_HOURS] = {0};
    FOR_EACH_MEMBER (member, members)
        if (time_of(member) >= week.since && time_of(member) < week.until)
            crashed[(time_of(member) - week.since) / HOUR] = true;
    card_start(
        page, "Pressure and network",
        "The highest five minutes of each hour in its last sampled week. It crashed in the red hours.");
    html(page->out, "<div class=\"history week\">");
    FOR_EACH (series, &history->series)
        draw_series(page, series, crashed);
    html(page->out, "<svg aria-hidden=\"true\" height=\"22\">");
    for (int64_t noon = (week.since + DAY) / DAY * DAY + DAY / 2; noon < week.until - DAY / 2;
         noon += 2 * DAY)
        html(page->out, "<text class=\"middle\" x=\"%.2f%%\" y=\"16\">%s</text>",
             (double)(noon - week.since) / HOUR * HOUR_WIDTH, format_date(page->arena, known(noon)));
    html(page->out, "</svg></div>");
    card_finish(page);
}

static void write_errors(struct web_page *page, const struct host_history *history)
{
    static const struct html_column COLUMNS[] = {
        {"Day"}, {"Corrected", "number"}, {"Uncorrected", "number"}, {"Machine checks", "number"}, {0}};
    size_t days = history->errors.count, shown = MIN(days, MOST_ERROR_DAYS);
    card_start(page, "Hardware errors",
               shown < days ? arena_format(page->arena, "The last %zu of %zu days that had any", shown, days)
                            : NULL);
    table_start(page, "dense", NULL, COLUMNS);
    for (size_t i = 1; i <= shown; i++) {
        const struct error_day *day = &history->errors.items[days - i];
        html(page->out, "<tr><td>%s</td>", format_date(page->arena, known(day->time)));
        for (size_t kind = 0; kind < REPORT_KINDS; kind++)
            html(page->out, "<td class=\"number\">%s</td>", format_count(page->arena, day->counts[kind]));
        html(page->out, "</tr>");
    }
    table_finish(page);
    card_finish(page);
}

void chart_host_history(struct web_page *page, const member_list *members, const struct host_summary *life)
{
    GUARD(host_history_release) struct host_history history = {{page->website->store}};
    if (!page_check(page, host_history_load(&history, page->key, life_window(life), page->error)))
        return;
    if (history.errors.count)
        write_errors(page, &history);
    if (history.series.count)
        draw_week(page, &history, members);
}
