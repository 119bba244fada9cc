/* The forest plot of risk ratios. */
#include "web/charts/charts.h"

#include "base/text.h"

#include <math.h>

enum { MOST_FACTORS = 12, MOST_DECADES = 5, ROW_HEIGHT = 40, MIDDLE = ROW_HEIGHT / 2 };

static int decades_for(const struct factor_summary *factors, size_t count)
{
    double highest = 10;
    for (size_t i = 0; i < count; i++) {
        struct interval interval = factors[i].ratio.interval;
        highest = MAX(highest, isfinite(interval.high) ? interval.high : 3 * interval.low);
    }
    return (int)MIN(ceil(log10(highest)), MOST_DECADES);
}

static double position(double ratio, int decades)
{
    return MIN(MAX(4 + 88 * log10(MAX(ratio, 1e-9)) / decades, 0), 100);
}

static void draw_interval(struct web_page *page, const struct factor_summary *factor, int decades)
{
    double ratio = position(factor->ratio.estimate, decades);
    double high = position(factor->ratio.interval.high, decades);
    html(page->out, "<svg aria-hidden=\"true\" height=\"%d\">", ROW_HEIGHT);
    for (int decade = 0; decade <= decades; decade++) {
        double x = position(pow(10, decade), decades);
        html(page->out, "<line class=\"%s\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"0\" y2=\"100%%\"/>",
             decade ? "grid" : "unity", x, x);
    }
    html(page->out, "<g class=\"estimate%s\"><line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"%d\" y2=\"%d\"/>",
         factor->travels_with ? " confounded" : "", position(factor->ratio.interval.low, decades), high,
         MIDDLE, MIDDLE);
    if (high == 100)
        html(page->out, "<svg x=\"100%%\" y=\"%d\"><path d=\"M-7-5L1 0-7 5z\"/></svg>", MIDDLE);
    if (ratio < 100)
        html(page->out, "<circle cx=\"%.1f%%\" cy=\"%d\" r=\"5\"/>", ratio, MIDDLE);
    html(page->out, "</g></svg>");
}

static void draw_numbers(struct web_page *page, const struct factor_summary *factor)
{
    double ratio = factor->ratio.estimate, q = factor->q;
    const char *low = format_real(page->arena, factor->ratio.interval.low);
    if (isfinite(ratio))
        html(page->out, "<div class=\"number\"><b>%s×</b><small>%s–%s", format_real(page->arena, ratio), low,
             format_real(page->arena, factor->ratio.interval.high));
    else
        html(page->out, "<div class=\"number\"><b>at least %s×</b><small>only there", low);
    html(page->out, "<span class=\"extra\">, q %s %.1g</span></small></div>", q < 1e-99 ? "<" : "=",
         MAX(q, 1e-99));
}

static void draw_factor(struct web_page *page, const struct factor_summary *factor, int decades)
{
    struct arena *arena = page->arena;
    const char *dimension = factor->dimension, *cause = factor->travels_with;
    int64_t hosts = factor->hosts;
    html(page->out, "<div class=\"factor\"><span class=\"quiet\">%.60s</span> ", dimension);
    if (text_equal(dimension, "host") || text_equal(dimension, "physical_host"))
        link_host(page, factor->value);
    else
        html(page->out, "<b title=\"%.300s\">%.60s</b>", factor->value, factor->title ?: factor->value);
    html(page->out, "<small>%s on %s host%s%s%s%.100s</small></div>", format_crashes(arena, factor->crashes),
         format_count(arena, hosts), plural((uint64_t)hosts),
         factor->baseline == BASELINE_OTHER_CRASHES ? ", set against other crashes" : "",
         cause ? "; only travels with " : "",
         text_starts_with(cause, "metric=") ? "a stronger counter" : cause);
    draw_interval(page, factor, decades);
    draw_numbers(page, factor);
}

void chart_forest(struct web_page *page, const struct cohort_summary *cohort)
{
    const struct factor_summary *factors = cohort->factors.items;
    size_t count = cohort->factors.count;
    if (!count)
        return;
    int decades = decades_for(factors, MIN(count, MOST_FACTORS));
    card_start(page, "Risk factors",
               arena_format(page->arena, "How many times likelier these crashes are there than elsewhere%s",
                            count > MOST_FACTORS
                                ? arena_format(page->arena, "; %d of %zu", MOST_FACTORS, count)
                                : ""));
    html(page->out, "<div class=\"forest\">");
    for (size_t i = 0; i < MIN(count, MOST_FACTORS); i++)
        draw_factor(page, &factors[i], decades);
    html(page->out, "<div></div><svg aria-hidden=\"true\" height=\"20\">");
    for (int decade = 0; decade <= decades; decade++)
        html(page->out, "<text class=\"middle%s\" x=\"%.1f%%\" y=\"14\">%s×</text>",
             decades > 3 && decade % 2 ? " tick minor" : "", position(pow(10, decade), decades),
             format_real(page->arena, pow(10, decade)));
    html(page->out, "</svg></div>");
    card_finish(page);
}
