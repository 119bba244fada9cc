#include "web/charts/history.h"

#include "epidemiology/history/wording.h"

#include <math.h>

/* Lines are drawn in a box of STEPS by SCALE, which is stretched; text is outside it. */
enum { TALL = 96, SHORT = 48, SCALE = 1000, TICK_MINUTES = 5 };

static double percent_of(double step)
{
    return 100 * step / STEPS;
}

static double top_of(const struct strip *strip)
{
    double top = strip_top(strip);
    if (top < 1e-12)
        return 1;
    double unit = pow(10, floor(log10(top)));
    unit /= top < 3 * unit ? 2 : 1;
    return fmin(ceil(top / unit) * unit, strip->series->is_share ? 1 : INFINITY);
}

/* What is far off the scale is cut by the box's edge. */
static int height_of(double level, double top)
{
    return SCALE - (int)lround(fmin(fmax(level / top, 0), 9) * SCALE);
}

/* Each level is a mean over its step, and is drawn through the step's middle. The line breaks where one is
 * unknown, and at the crash. With `floor`, each piece is closed along that. */
static void draw_path(struct web_page *page, const char *classes, const double *levels, const double *floor,
                      double top)
{
    html(page->out, "<path class=\"%s\" d=\"", classes);
    for (int first = 0, end; first < STEPS; first = end) {
        for (end = first + 1;
             end < STEPS && end != STEPS_BEFORE && !isnan(levels[end]) && !isnan(levels[first]);)
            end++;
        if (isnan(levels[first]))
            continue;
        html(page->out, "M%d %d", first, height_of(levels[first], top));
        for (int step = first; step < end; step++)
            html(page->out, " %d.5 %d", step, height_of(levels[step], top));
        html(page->out, "H%d", end);
        if (!floor)
            continue;
        html(page->out, "L%d %d", end, height_of(floor[end - 1], top));
        for (int step = end; step-- > first;)
            html(page->out, " %d.5 %d", step, height_of(floor[step], top));
        html(page->out, "H%dz", first);
    }
    html(page->out, "\"/>");
}

static void draw_levels(struct web_page *page, const struct strip *strip, double top)
{
    static const double ZEROS[STEPS];
    const struct comparison *found = &strip->median.comparison;
    bool several = strip->traces.count > 1;
    html(page->out, "<svg class=\"levels\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">", STEPS,
         SCALE);
    if (!isnan(found->usual))
        html(page->out, "<path class=\"usual-range\" d=\"M0 %dH%dV%dH0z\"/>", height_of(found->high, top),
             STEPS, height_of(found->low, top));
    draw_path(page, "area", strip->upper, several ? strip->lower : ZEROS, top);
    if (several && strip->stands_out)
        FOR_EACH (trace, &strip->traces)
            draw_path(page, "one", trace->levels, NULL, top);
    if (!isnan(found->usual))
        html(page->out, "<path class=\"usual\" d=\"M0 %dH%d\"/>", height_of(found->usual, top), STEPS);
    draw_path(page, "median", strip->median.levels, NULL, top);
    html(page->out, "</svg>");
}

static void draw_caption(struct web_page *page, const struct strip *strip)
{
    const struct comparison *found = &strip->median.comparison;
    html(page->out, "<figcaption><span title=\"%.300s\">%.120s</span><small>", strip->series->name,
         strip->title);
    if (!isnan(found->before))
        html(page->out, "<b>%s</b> in the last 5 min", level_text(strip->series, found->before).text);
    if (!isnan(found->usual))
        html(page->out, "%susually %s", isnan(found->before) ? "" : ", ",
             level_text(strip->series, found->usual).text);
    html(page->out, "</small></figcaption>");
}

static void draw_strip(struct web_page *page, const struct strip *strip)
{
    double top = top_of(strip), zero = percent_of(STEPS_BEFORE);
    html(page->out, "<figure class=\"%s\">", strip->stands_out ? "unusual" : "ordinary");
    draw_caption(page, strip);
    html(page->out,
         "<svg aria-hidden=\"true\" height=\"%d\">"
         "<rect class=\"after\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>"
         "<line class=\"grid\" x2=\"100%%\"/><line class=\"grid\" x2=\"100%%\" y1=\"100%%\" y2=\"100%%\"/>"
         "<text class=\"end\" x=\"-6\" y=\"8\">%s</text><text class=\"end\" x=\"-6\" y=\"100%%\">0</text>",
         strip->stands_out ? TALL : SHORT, zero, 100 - zero, level_text(strip->series, top).text);
    draw_levels(page, strip, top);
    html(page->out, "<line class=\"zero\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/></svg></figure>\n", zero,
         zero);
}

static void draw_axis(struct web_page *page)
{
    html(page->out, "<svg aria-hidden=\"true\" height=\"22\">");
    for (int minute = -(int)(LEAD_UP / MINUTE); minute <= AFTERMATH / MINUTE; minute += TICK_MINUTES) {
        double x = percent_of(STEPS_BEFORE + (double)(minute * MINUTE) / STEP);
        if (!minute)
            html(page->out, "<text class=\"middle moment\" x=\"%.2f%%\" y=\"16\">crash</text>", x);
        else
            html(page->out, "<text class=\"middle%s\" x=\"%.2f%%\" y=\"16\">%s%d%s</text>",
                 minute % (2 * TICK_MINUTES) ? " tick minor" : "", x, minute < 0 ? "−" : "+", abs(minute),
                 x ? "" : " min");
    }
    html(page->out, "</svg>");
}

void chart_history(struct web_page *page, const struct lead_up *lead_up)
{
    html(page->out, "<div class=\"history\">");
    FOR_EACH (strip, &lead_up->strips)
        draw_strip(page, strip);
    draw_axis(page);
    html(page->out, "</div><div class=\"legend history-keys\">");
    if (lead_up->crashes > 1)
        html(page->out, "<span><i class=\"median\"></i>Median crash</span>"
                        "<span><i class=\"area\"></i>Middle half</span>");
    html(page->out, "<span><i class=\"usual\"></i>%s usual level, within 12 hours</span></div>",
         lead_up->crashes > 1 ? "The same hosts’" : "The host’s");
}
