#include "epidemiology/history/strip.h"

#include "schema/history/quantile.h"

#include <math.h>

/* So that slight pressure does not fill the chart. */
static const double LEAST_PRESSURE_SCALE = 0.01;

struct trace trace_of(struct surroundings *around, const struct track *track)
{
    struct trace trace = {surroundings_compare(around, track)};
    double covered[STEPS] = {0};
    int64_t origin = around->time - LEAD_UP;
    FOR_EACH (rate, &around->rates) {
        int64_t end = rate->end - origin, start = end - (int64_t)(rate->seconds * SECOND);
        if (isnan(rate->level) || end - start > LEAD_UP / 2)
            continue;
        start = MAX(start, end >= LEAD_UP ? LEAD_UP : 0);
        for (int64_t step = start / STEP; step < STEPS && step * STEP < end; step++) {
            double overlap = (double)(MIN(end, (step + 1) * STEP) - MAX(start, step * STEP));
            trace.levels[step] += overlap * rate->level;
            covered[step] += overlap;
        }
    }
    for (size_t step = 0; step < STEPS; step++)
        trace.levels[step] = covered[step] > 0 ? trace.levels[step] / covered[step] : NAN;
    return trace;
}

bool trace_has_lead_up(const struct trace *trace)
{
    for (size_t step = 0; step < STEPS_BEFORE; step++)
        if (!isnan(trace->levels[step]))
            return true;
    return false;
}

/* Of one member, at `offset`, of each trace. NAN unless a third of them have it. */
static double quantile_over(const struct strip *strip, size_t offset, double share)
{
    double values[MOST_TRACES];
    size_t count = 0;
    FOR_EACH (trace, &strip->traces) {
        memcpy(&values[count], (const char *)trace + offset, sizeof *values);
        count += !isnan(values[count]);
    }
    sort_values(values, count);
    return 3 * count < strip->traces.count ? NAN : quantile_of(values, count, share);
}

void strip_summarize(struct strip *strip)
{
#define MEDIAN(member) quantile_over(strip, offsetof(struct trace, comparison.member), 0.5)
    strip->median.comparison =
        (struct comparison){MEDIAN(before), MEDIAN(usual), MEDIAN(low), MEDIAN(high), MEDIAN(percentile)};
#undef MEDIAN
    for (size_t step = 0; step < STEPS; step++) {
        size_t offset = offsetof(struct trace, levels) + step * sizeof(double);
        strip->median.levels[step] = quantile_over(strip, offset, 0.5);
        strip->lower[step] = quantile_over(strip, offset, 0.25);
        strip->upper[step] = quantile_over(strip, offset, 0.75);
    }
}

double strip_top(const struct strip *strip)
{
    double top = fmax(2 * strip->median.comparison.high, strip->series->is_share ? LEAST_PRESSURE_SCALE : 0);
    for (size_t step = 0; step < (strip->stands_out ? STEPS_BEFORE : STEPS); step++)
        top = fmax(top, strip->upper[step] * (strip->traces.count > 1 ? 1.25 : 1));
    return isfinite(top) ? top : 0;
}
