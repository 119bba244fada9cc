/* Finds the time at which a cohort's rate stepped up, whether or not it has come down since. */
#include "epidemiology/cohort/workbench.h"

#include <math.h>

enum { MOST_STARTS = 256, ENDS = 8, MOST_BINS = 32, LEAST_CONTROLS = 20 };
static const double LEAST_RATIO = 1.5;
/* A few crashes in the same second are one incident, not an enormous rate. */
#define SHORTEST_RAISE (6 * HOUR)

struct onset_series {
    const struct population *population;
    struct cohort episodes; /* in time order */
    bool by_exposure;       /* else by the clock */
    double least_raised;    /* the exposure of the shortest step */
    double *positions;      /* by the indexes of time_at; 0 until one is needed */
};

/* Episodes from `start` up to `end` are raised, and are compared with those before them. */
struct onset_step {
    size_t start, end;
    double share; /* of the exposure up to the end */
    double evidence;
};

/* The exposure from the start of the span to a time. */
static double position(const struct onset_series *series, int64_t time)
{
    return series->by_exposure ? exposure_until(series->population, time)
                               : (double)(time - series->population->span.since);
}

/* The time of an episode, or the end of the span for the index past the last. */
static int64_t time_at(const struct onset_series *series, size_t index)
{
    return index < series->episodes.count ? series->episodes.items[index]->time
                                          : series->population->span.until;
}

/* The search comes back to each episode many times. */
static double position_at(const struct onset_series *series, size_t index)
{
    if (!series->positions[index])
        series->positions[index] = position(series, time_at(series, index));
    return series->positions[index];
}

static struct onset_step step_at(const struct onset_series *series, size_t start, size_t end)
{
    double before = position_at(series, start), whole = position_at(series, end);
    if (before <= 0)
        return (struct onset_step){0};
    double share = 1 - before / MAX(whole, before + series->least_raised);
    return (struct onset_step){start, end, share,
                               binomial_evidence((double)(end - start), (double)end, share)};
}

static struct onset_step best_start_among(const struct onset_series *series, size_t low, size_t high,
                                          size_t stride, size_t end)
{
    struct onset_step best = {0};
    for (size_t start = low; start <= high && start + LEAST_RAISED <= end; start += stride) {
        struct onset_step step = step_at(series, start, end);
        if (step.evidence > best.evidence)
            best = step;
    }
    return best;
}

static struct onset_step best_start(const struct onset_series *series, size_t end)
{
    size_t stride = end / MOST_STARTS + 1;
    struct onset_step best = best_start_among(series, 0, end, stride, end);
    return stride == 1
               ? best
               : best_start_among(series, best.start - MIN(best.start, stride), best.start + stride, 1, end);
}

/* Half of the chance of a false onset goes to steps that last, and the rest is shared by the earlier ends. */
static double end_multiplicity(const struct onset_series *series, size_t end)
{
    return end == series->episodes.count ? 2 : 2 * ENDS;
}

static struct onset_step best_step(const struct onset_series *series)
{
    size_t count = series->episodes.count;
    struct onset_step best = best_start(series, count);
    for (size_t part = 1; part <= ENDS; part++) {
        struct onset_step step = best_start(series, (count - 1) * part / ENDS);
        if (step.evidence - log(end_multiplicity(series, step.end)) >
            best.evidence - log(end_multiplicity(series, best.end)))
            best = step;
    }
    return best;
}

/* Pearson's measure of how much more the counts vary around the step than chance would make them: with the
 * time of day, with the week, and in bursts. */
static double dispersion_around(const struct onset_series *series, struct onset_step step)
{
    size_t bins = MIN(step.end / 4, MOST_BINS), used = 0;
    int64_t since = series->population->span.since, length = time_at(series, step.end) - since;
    double onset = position(series, time_at(series, step.start)), whole = position(series, since + length),
           sum = 0;
    for (size_t bin = 0; bin < bins && whole > onset; bin++) {
        int64_t from = since + length / (int64_t)bins * (int64_t)bin, to = from + length / (int64_t)bins;
        double low = position(series, from), high = position(series, to);
        double expected = step.start * (fmin(high, onset) - fmin(low, onset)) / onset +
                          (step.end - step.start) * (fmax(high, onset) - fmax(low, onset)) / (whole - onset);
        double seen = (double)(episodes_before(series->episodes.items, step.end, to) -
                               episodes_before(series->episodes.items, step.end, from));
        if (expected >= 1) {
            sum += (seen - expected) * (seen - expected) / expected;
            used++;
        }
    }
    return used > 2 ? fmax(1, sum / (double)(used - 1)) : 1;
}

/* Without an inventory, a fleet that grew looks like an onset in every cluster, so the step must also show
 * against the other crashes, where there are enough. A part of the fleet, such as a build that is rolled
 * out, is so likely to have grown that it has no onset without them. */
static double against_other_crashes(const struct onset_series *series, struct onset_step step,
                                    double dispersion)
{
    const struct population *population = series->population;
    size_t before =
        episodes_before(population->by_time.items, population->by_time.count, time_at(series, step.start));
    size_t all =
        episodes_before(population->by_time.items, population->by_time.count, time_at(series, step.end));
    double raised = (double)(step.end - step.start), others_before = (double)before - step.start;
    double others_after = fmax((double)(all - before) - raised, 0);
    if (others_before < 1 || others_before + others_after < LEAST_CONTROLS)
        return population->extent == EXTENT_PART ? 1 : 0;
    return fisher_tail(
        (struct two_by_two){(int64_t)(raised / dispersion), (int64_t)ceil(step.start / dispersion),
                            (int64_t)ceil(others_after / dispersion), (int64_t)(others_before / dispersion)});
}

/* The index just past the raised episodes, if the rate has clearly fallen since; else 0. */
static size_t find_fall(const struct onset_series *series, size_t start, double dispersion)
{
    size_t count = series->episodes.count, best = 0;
    double from = position(series, time_at(series, start)),
           whole = position(series, time_at(series, count)) - from;
    double most = log((double)count / MOST_Q) * dispersion;
    for (size_t end = start + LEAST_RAISED; end <= count; end++) {
        double share = fmax(position(series, time_at(series, end - 1)) - from, whole / 1000) / whole;
        double raised = (double)(end - start),
               evidence = binomial_evidence(raised, (double)(count - start), share);
        if (evidence > most && raised * (1 - share) > 2 * share * (double)(count - end)) {
            most = evidence;
            best = end;
        }
    }
    return best;
}

static struct onset describe(const struct onset_series *series, struct onset_step step, double dispersion)
{
    size_t fall = find_fall(series, step.start, dispersion), end = fall ? fall : series->episodes.count;
    struct window span = series->population->span;
    struct window raised = {time_at(series, step.start), fall ? time_at(series, fall - 1) + 1 : INT64_MAX};
    double days = fmax(window_length(window_overlap(raised, span)), HOUR) / DAY;
    return (struct onset){
        .found = true,
        .raised = raised,
        .per_day_before = step.start / (window_length((struct window){span.since, raised.since}) / DAY),
        .per_day_after = (double)(end - step.start) / days,
        .ratio = rate_ratio_of((step.end - step.start) / dispersion, step.end / dispersion, step.share),
    };
}

struct onset test_onset(const struct population *population, struct cohort in_time_order, size_t listed)
{
    if (in_time_order.count < LEAST_RAISED)
        return (struct onset){0};
    GUARD(free) double *positions = must_allocate(in_time_order.count + 1, sizeof *positions);
    struct onset_series series = {population, in_time_order,
                                  population->by_inventory && 20 * listed >= 19 * in_time_order.count,
                                  .positions = positions};
    series.least_raised = position(&series, population->span.until) *
                          fmin(SHORTEST_RAISE / window_length(population->span), 1.0 / PERIODS);
    struct onset_step step = best_step(&series);
    double raised = (double)(step.end - step.start);
    if (!step.end || raised * (1 - step.share) < LEAST_RATIO * step.share * step.start)
        return (struct onset){0};

    double dispersion = dispersion_around(&series, step);
    double p = binomial_tail(raised / dispersion, step.end / dispersion, step.share) *
               end_multiplicity(&series, step.end) * fmax(1, (step.end - LEAST_RAISED + 1) / dispersion);
    if (p <= MOST_Q && !series.by_exposure)
        p = fmax(p, against_other_crashes(&series, step, dispersion));
    if (p > MOST_Q)
        return (struct onset){0};
    struct onset onset = describe(&series, step, dispersion);
    onset.p = p;
    return onset;
}
