/* The forest plot of risk ratios. */
#include "web/charts/charts.h"

#include "base/text.h"

#include <math.h>

enum { MOST_FACTORS = 12, MOST_DECADES = 5, ROW_HEIGHT = 40, MIDDLE = ROW_HEIGHT / 2 };

/* In the statistics' JSON, null is infinite. */
static double ratio_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : INFINITY;
}

static double bound_of(const json_t *factor, size_t end)
{
    return ratio_of(json_array_get(json_object_get(factor, "interval"), end));
}

static int decades_for(const json_t *factors)
{
    double highest = 10;
    for (size_t i = 0; i < MIN(json_array_size(factors), MOST_FACTORS); i++) {
        const json_t *factor = json_array_get(factors, i);
        double high = bound_of(factor, 1);
        highest = MAX(highest, isfinite(high) ? high : 3 * bound_of(factor, 0));
    }
    return (int)MIN(ceil(log10(highest)), MOST_DECADES);
}

static double position(double ratio, int decades)
{
    return MIN(MAX(4 + 88 * log10(MAX(ratio, 1e-9)) / decades, 0), 100);
}

static void draw_interval(struct web_page *page, const json_t *factor, int decades)
{
    double ratio = position(ratio_of(json_object_get(factor, "risk_ratio")), decades);
    double high = position(bound_of(factor, 1), decades);
    html(page->out, "<svg aria-hidden=\"true\" height=\"%d\">", ROW_HEIGHT);
    for (int decade = 0; decade <= decades; decade++) {
        double x = position(pow(10, decade), decades);
        html(page->out, "<line class=\"%s\" x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"0\" y2=\"100%%\"/>",
             decade ? "grid" : "unity", x, x);
    }
    html(page->out, "<g class=\"estimate%s\"><line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"%d\" y2=\"%d\"/>",
         json_member_text(factor, "travels_with") ? " confounded" : "",
         position(bound_of(factor, 0), decades), high, MIDDLE, MIDDLE);
    if (high == 100)
        html(page->out, "<svg x=\"100%%\" y=\"%d\"><path d=\"M-7-5L1 0-7 5z\"/></svg>", MIDDLE);
    if (ratio < 100)
        html(page->out, "<circle cx=\"%.1f%%\" cy=\"%d\" r=\"5\"/>", ratio, MIDDLE);
    html(page->out, "</g></svg>");
}

static void draw_numbers(struct web_page *page, const json_t *factor)
{
    double ratio = ratio_of(json_object_get(factor, "risk_ratio")), q = real_at(factor, "q");
    const char *low = format_real(page->arena, bound_of(factor, 0));
    if (isfinite(ratio))
        html(page->out, "<div class=\"number\"><b>%s×</b><small>%s–%s", format_real(page->arena, ratio), low,
             format_real(page->arena, bound_of(factor, 1)));
    else
        html(page->out, "<div class=\"number\"><b>at least %s×</b><small>only there", low);
    html(page->out, "<span class=\"extra\">, q %s %.1g</span></small></div>", q < 1e-99 ? "<" : "=",
         MAX(q, 1e-99));
}

static void draw_factor(struct web_page *page, const json_t *factor, int decades)
{
    struct arena *arena = page->arena;
    const char *dimension = json_member_text(factor, "dimension"),
               *cause = json_member_text(factor, "travels_with");
    int64_t hosts = count_at(factor, "hosts");
    html(page->out, "<div class=\"factor\"><span class=\"quiet\">%.60s</span> ", dimension);
    if (text_equal(dimension, "host"))
        link_host(page, json_member_text(factor, "value"));
    else
        html(page->out, "<b title=\"%.300s\">%.60s</b>", json_member_text(factor, "value"),
             json_member_text(factor, json_member_text(factor, "title") ? "title" : "value"));
    html(page->out, "<small>%s on %s host%s%s%s%.100s</small></div>",
         format_crashes(arena, count_at(factor, "crashes")), format_count(arena, hosts),
         plural((uint64_t)hosts),
         text_equal(json_member_text(factor, "baseline"), "other crashes") ? ", set against other crashes"
                                                                           : "",
         cause ? "; only travels with " : "",
         text_starts_with(cause, "metric=") ? "a stronger counter" : cause);
    draw_interval(page, factor, decades);
    draw_numbers(page, factor);
}

void chart_forest(struct web_page *page, const json_t *cohort)
{
    const json_t *factors = json_object_get(cohort, "factors");
    size_t count = json_array_size(factors);
    if (!count)
        return;
    int decades = decades_for(factors);
    card_start(page, "Risk factors",
               arena_format(page->arena, "How many times likelier these crashes are there than elsewhere%s",
                            count > MOST_FACTORS
                                ? arena_format(page->arena, "; %d of %zu", MOST_FACTORS, count)
                                : ""));
    html(page->out, "<div class=\"forest\">");
    for (size_t i = 0; i < MIN(count, MOST_FACTORS); i++)
        draw_factor(page, json_array_get(factors, i), decades);
    html(page->out, "<div></div><svg aria-hidden=\"true\" height=\"20\">");
    for (int decade = 0; decade <= decades; decade++)
        html(page->out, "<text class=\"middle%s\" x=\"%.1f%%\" y=\"14\">%s×</text>",
             decades > 3 && decade % 2 ? " tick minor" : "", position(pow(10, decade), decades),
             format_real(page->arena, pow(10, decade)));
    html(page->out, "</svg></div>");
    card_finish(page);
}
