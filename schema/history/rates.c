#include "schema/history/rates.h"

#include "base/text.h"
#include "schema/samples/samples.h"

#include <math.h>

/* Pressure cannot take more than all of the time, but its totals are brought up to date in steps. */
static const double SHARE_SLACK = 1.05, SHARE_SLACK_SECONDS = 2;
/* Intervals are regular if they differ by less than this. */
static const double REGULAR = 1.1;
/* A frozen counter has caught up if that brings its mean within this of the rates on both sides. */
static const double CATCH_UP = 1.5;

struct counter_reading {
    const struct moment *moments;
    const struct point *points;
    size_t count;
    struct rate *rates;
};

static const struct moment *moment_of(const struct counter_reading *reading, size_t i)
{
    return &reading->moments[reading->points[i].moment];
}

static bool has_steady_clock(const struct counter_reading *reading, size_t i)
{
    return moment_of(reading, i - 1)->monotonic != NO_MONOTONIC &&
           moment_of(reading, i)->monotonic != NO_MONOTONIC;
}

static bool has_rebooted(const struct counter_reading *reading, size_t i)
{
    const char *before = moment_of(reading, i - 1)->boot, *after = moment_of(reading, i)->boot;
    return before && after && before != after &&
           text_starts_with(before, BOOT_BY_TIME) == text_starts_with(after, BOOT_BY_TIME);
}

/* 0 if no clock can tell. */
static double seconds_to(const struct counter_reading *reading, size_t i)
{
    const struct moment *before = moment_of(reading, i - 1), *after = moment_of(reading, i);
    double length = has_steady_clock(reading, i) ? (double)after->monotonic - (double)before->monotonic
                                                 : (double)after->time - (double)before->time;
    return has_rebooted(reading, i) || length <= 0 || length > LONGEST_INTERVAL ? 0 : length / SECOND;
}

static bool has_dropped(const struct counter_reading *reading, size_t i)
{
    return i && i < reading->count && reading->points[i].value < reading->points[i - 1].value &&
           !has_rebooted(reading, i);
}

/* A misread value, or the samples of a clock that was set back, which mingle with the earlier ones: the
 * counter leaps and falls back, or falls and leaps back. */
static bool is_out_of_line(const struct counter_reading *reading, size_t i)
{
    const struct point *points = reading->points;
    return (has_dropped(reading, i + 1) && points[i + 1].value >= points[i - 1].value &&
            points[i + 1].value > 0) ||
           (has_dropped(reading, i - 1) && points[i].value >= points[i - 2].value);
}

/* Among regular samples, a short interval is a wall clock that was set back by less than one of them. */
static bool is_cut_short(const struct counter_reading *reading, size_t i)
{
    if (has_steady_clock(reading, i) || reading->count < 4)
        return false;
    double one = reading->rates[i > 1 ? i - 1 : i + 2].seconds;
    double other = reading->rates[i + 1 < reading->count ? i + 1 : i - 2].seconds;
    return fmax(one, other) < REGULAR * fmin(one, other) && CATCH_UP * reading->rates[i].seconds < one;
}

static double counter_rate(const struct counter_reading *reading, const struct series *series, size_t i)
{
    double rise = reading->points[i].value - reading->points[i - 1].value,
           seconds = reading->rates[i].seconds;
    if (!seconds || rise < 0 || !isfinite(rise / seconds) ||
        (series->ceiling && reading->points[i].value == series->ceiling))
        return NAN;
    if (rise > 0 && (is_out_of_line(reading, i) || is_cut_short(reading, i)))
        return NAN;
    if (!series->is_share)
        return rise / seconds;
    return rise > SHARE_SLACK * seconds + SHARE_SLACK_SECONDS ? NAN : fmin(rise / seconds, 1);
}

static bool is_near(double a, double b)
{
    return a < CATCH_UP * b && b < CATCH_UP * a;
}

/* A counter that froze and then made up for all of it was running the whole time. */
static void spread_catch_ups(struct rate *rates, size_t count)
{
    for (size_t first = 1, last; first + 2 < count; first = last + 1) {
        double seconds = rates[first].seconds;
        for (last = first; last + 1 < count && rates[last].level == 0;)
            seconds += rates[++last].seconds;
        if (last == first)
            continue;
        double mean = rates[last].level * rates[last].seconds / seconds;
        if (is_near(mean, rates[first - 1].level) &&
            (last + 1 == count || is_near(mean, rates[last + 1].level)))
            for (size_t i = first; i <= last; i++)
                rates[i].level = mean;
    }
}

void rates_of(const struct history *history, const struct track *track, rate_list *rates)
{
    struct counter_reading reading = {history->moments.items, track->points.items, track->points.count};
    rates->count = 0;
    for (size_t i = 0; i < reading.count; i++)
        *vector_add(rates) = (struct rate){moment_of(&reading, i)->time, i ? seconds_to(&reading, i) : 0,
                                           track->series->cumulative ? NAN : reading.points[i].value};
    reading.rates = rates->items;
    if (!track->series->cumulative)
        return;
    for (size_t i = 1; i < reading.count; i++)
        rates->items[i].level = counter_rate(&reading, track->series, i);
    spread_catch_ups(rates->items, rates->count);
}

struct level level_within(const rate_list *rates, size_t *next, int64_t since, int64_t until, int64_t longest)
{
    double sum = 0, seconds = 0, least = INFINITY, most = -INFINITY;
    while (*next < rates->count && rates->items[*next].end < until) {
        const struct rate *rate = &rates->items[(*next)++];
        if (rate->end < since || isnan(rate->level) || rate->seconds * SECOND > (double)longest)
            continue;
        sum += rate->level * rate->seconds;
        seconds += rate->seconds;
        least = MIN(least, rate->level);
        most = MAX(most, rate->level);
    }
    /* Rounding must not make a constant vary. */
    return (struct level){!seconds ? NAN : least == most ? least : sum / seconds, seconds};
}

/* To six digits, which pack well. */
static double mean_of(const struct point *points, size_t count)
{
    double mean = 0;
    bool constant = true;
    for (size_t i = 0; i < count; i++) {
        mean += points[i].value / (double)count;
        constant = constant && points[i].value == points->value;
    }
    char text[32];
    if (!constant)
        snprintf(text, sizeof text, fabs(mean) < 1e-3 ? "%.3g" : fabs(mean) < 1 ? "%.5f" : "%.6g", mean);
    return constant ? points->value : strtod(text, NULL);
}

static bool is_break(const struct counter_reading *reading, const struct series *series, size_t i)
{
    return i && i < reading->count &&
           (has_rebooted(reading, i) || (series->cumulative && has_dropped(reading, i)));
}

/* `indexes` has each moment's place in the outline, plus one, or 0. */
static void outline_track(const struct history *history, const struct track *track, size_t *indexes,
                          struct history *outline)
{
    struct counter_reading reading = {history->moments.items, track->points.items, track->points.count};
    const struct series *series = track->series;
    struct track *kept = history_track(outline, series);
    for (size_t i = 0, first = 0; i < reading.count; i++) {
        const struct moment *moment = moment_of(&reading, i);
        if (i + 1 < reading.count &&
            moment_of(&reading, i + 1)->time / THINNED_STEP == moment->time / THINNED_STEP &&
            !is_break(&reading, series, i) && !is_break(&reading, series, i + 1))
            continue;
        size_t *index = &indexes[reading.points[i].moment];
        *index = *index ? *index : history_add_moment(outline, *moment) + 1;
        *vector_add(&kept->points) =
            (struct point){*index - 1, series->cumulative ? reading.points[i].value
                                                          : mean_of(reading.points + first, i + 1 - first)};
        first = i + 1;
    }
}

void history_outline(const struct history *history, struct history *outline)
{
    GUARD(free) size_t *indexes = must_allocate(history->moments.count, sizeof *indexes);
    FOR_EACH (track, &history->tracks)
        outline_track(history, *track, indexes, outline);
    history_settle(outline);
}
