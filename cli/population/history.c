#include "cli/population/history.h"

#include "cli/output/terminal.h"
#include "epidemiology/history/wording.h"

#include <math.h>

enum { TALLEST = 7, STEPS_A_COLUMN = MINUTE / STEP, COLUMNS_BEFORE = STEPS_BEFORE / STEPS_A_COLUMN };

/* A bar for each minute. */
static void print_bars(const struct trace *trace, double top)
{
    static const char *const BARS[TALLEST + 1] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    for (size_t step = 0; step < STEPS; step += STEPS_A_COLUMN) {
        double level = fmax(trace->levels[step], trace->levels[step + 1]);
        double height = level > 0 ? fmin(level / top, 1) * TALLEST : 0;
        printf("%s%s", step == STEPS_BEFORE ? "│" : "", isnan(level) ? " " : BARS[lround(height)]);
    }
}

static void print_strip(const struct strip *strip)
{
    const struct comparison *found = &strip->median.comparison;
    set_style(stdout, strip->stands_out ? STYLE_ALERT : STYLE_PLAIN);
    printf("%c ", strip->stands_out ? '!' : ' ');
    print_bars(&strip->median, strip_top(strip));
    print_safe(stdout, " %10s %10s  %s\n", level_text(strip->series, found->before).text,
               level_text(strip->series, found->usual).text, strip->title);
    set_style(stdout, STYLE_PLAIN);
}

void print_lead_up(const struct lead_up *lead_up)
{
    if (lead_up->strips.count) {
        GUARD(free)
        char *several = must_format("The half hour before: the median of %zu episodes", lead_up->crashes);
        print_heading(lead_up->crashes > 1 ? several : "The half hour before");
        set_style(stdout, STYLE_DIM);
        printf("  %-*scrash   +5 last 5 min      usual\n", COLUMNS_BEFORE - 4, "-30 min");
        set_style(stdout, STYLE_PLAIN);
    }
    FOR_EACH (strip, &lead_up->strips)
        print_strip(strip);
    if (lead_up->averages.count)
        print_heading("Pressure at the crash, as the kernel's averages over 10 and 60 seconds");
    FOR_EACH (average, &lead_up->averages)
        print_safe(stdout, "  %8s  %s\n", level_text(average->series, average->value).text, average->title);
}
