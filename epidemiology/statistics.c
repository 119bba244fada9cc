#include "epidemiology/statistics.h"

#include <math.h>

static const double EACH_SIDE = 0.025;
static const double NEGLIGIBLE = 1e-15;
enum { MOST_TERMS = 100000, BISECTIONS = 44 };

/* lgamma() sets a global, and the statistics may run on any thread. */
static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

double log_beta(double a, double b)
{
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b);
}

static double log_choose(double n, double k)
{
    return -log_beta(k + 1, n - k + 1) - log(n + 1);
}

static double off_zero(double x)
{
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

/* The regularized incomplete beta function, by its continued fraction, which converges fast below the mean.
 */
static double beta_below_mean(double a, double b, double x)
{
    double fraction = 1, upper = 1, lower = 0;
    for (int i = 1; i < MOST_TERMS; i++) {
        double m = floor(i / 2.0);
        double term = (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + i - 1) * (a + i));
        lower = 1 / off_zero(1 + term * lower);
        upper = off_zero(1 + term / upper);
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < NEGLIGIBLE)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) - log_beta(a, b)) / (a * fraction);
}

static double incomplete_beta(double a, double b, double x)
{
    if (x <= 0 || x >= 1)
        return x > 0;
    return x < (a + 1) / (a + b + 2) ? beta_below_mean(a, b, x) : 1 - beta_below_mean(b, a, 1 - x);
}

double binomial_tail(double x, double n, double p)
{
    if (x <= 0 || x > n)
        return x <= 0;
    return incomplete_beta(x, n - x + 1, p);
}

double beta_binomial_tail(int64_t x, int64_t n, double mean, double shape)
{
    if (x <= 0 || x > n || mean <= 0 || mean >= 1)
        return x <= 0 || (x <= n && mean >= 1);
    double a = shape, b = shape * (1 - mean) / mean, sum = 0;
    double term = exp(log_choose(n, x) + log_beta(x + a, n - x + b) - log_beta(a, b));
    if (term == 0)
        return x < n * mean;
    for (int64_t k = x; k <= n && term > sum * NEGLIGIBLE; k++) {
        sum += term;
        term *= k < n ? (n - k) * (k + a) / ((k + 1) * (n - k - 1 + b)) : 0;
    }
    return fmin(sum, 1);
}

/* Seeks the log-odds, so that a proportion near 0 is as precise as any. It takes Newton's step where that
 * stays within what is known, and otherwise bisects. */
static double beta_quantile(double a, double b, double level)
{
    double low = -40, high = 40, guess = fmin(fmax(log(a / b), low), high), scale = log_beta(a, b);
    for (int i = 0; i < 2 * BISECTIONS; i++) {
        double x = 1 / (1 + exp(-guess)), excess = incomplete_beta(a, b, x) - level;
        *(excess < 0 ? &low : &high) = guess;
        double step = excess / exp(a * log(x) + b * log1p(-x) - scale);
        if (fabs(step) < 1e-11 || high - low < 1e-11)
            break;
        guess = i < BISECTIONS && guess - step > low && guess - step < high ? guess - step : (low + high) / 2;
    }
    return 1 / (1 + exp(-guess));
}

struct interval binomial_interval(double x, double n)
{
    return (struct interval){x > 0 ? beta_quantile(x, n - x + 1, EACH_SIDE) : 0,
                             x < n ? beta_quantile(x + 1, n - x, 1 - EACH_SIDE) : 1};
}

double binomial_evidence(double x, double n, double p)
{
    if (x <= n * p)
        return 0;
    return x * log(x / (n * p)) + (x < n ? (n - x) * log((n - x) / (n * (1 - p))) : 0);
}

static struct two_by_two mirrored(struct two_by_two t)
{
    return (struct two_by_two){t.b, t.a, t.d, t.c};
}

/* With the margins fixed: the summed probability of the tables whose `a` is greater, as a multiple of this
 * table's. INFINITY once this table no longer matters beside them. */
static double mass_above(struct two_by_two t, double odds_ratio)
{
    double term = 1, sum = 0;
    for (; t.b && t.c && term > sum * NEGLIGIBLE; t.b--, t.c--) {
        term *= odds_ratio * t.b * t.c / ((double)++t.a * (double)++t.d);
        if ((sum += term) > 1e300)
            return INFINITY;
    }
    return sum;
}

static double conditional_tail(struct two_by_two table, double odds_ratio)
{
    double above = mass_above(table, odds_ratio), below = mass_above(mirrored(table), 1 / odds_ratio);
    return isinf(above) ? 1 : (1 + above) / (1 + above + below);
}

double fisher_tail(struct two_by_two table)
{
    return conditional_tail(table, 1);
}

static double least_odds_ratio(struct two_by_two table)
{
    if (!table.a || !table.d)
        return 0;
    double low = -40, high = 40;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(conditional_tail(table, exp(middle)) < EACH_SIDE ? &low : &high) = middle;
    }
    return exp(low);
}

struct interval odds_ratio_interval(struct two_by_two table)
{
    double inverse = least_odds_ratio(mirrored(table));
    return (struct interval){least_odds_ratio(table), inverse > 0 ? 1 / inverse : INFINITY};
}

void false_discovery_rates(double *p, size_t count, double tests)
{
    double least = 1;
    for (size_t rank = count; rank > 0; rank--)
        p[rank - 1] = least = fmin(least, p[rank - 1] * tests / rank);
}

static double odds(double p)
{
    return p < 1 ? p / (1 - p) : INFINITY;
}

struct rate_ratio rate_ratio_of(double x, double n, double share)
{
    struct interval p = binomial_interval(x, n);
    return (struct rate_ratio){odds(x / n) / odds(share),
                               {odds(p.low) / odds(share), odds(p.high) / odds(share)}};
}
