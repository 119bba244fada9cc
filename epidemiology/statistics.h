/* Exact tests and intervals. Nothing here knows about crashes. A tail is P(X >= x), and keeps its relative
 * precision down to 1e-300. */
#pragma once

#include "base/common.h"

struct interval {
    double low, high; /* `high` may be INFINITY */
};

/* The logarithm of the beta function. */
double log_beta(double a, double b);

/* Of x successes in n trials. Both may be fractional, as counts deflated for overdispersion are. */
double binomial_tail(double x, double n, double p);
/* The same when p itself is uncertain: beta-distributed with this mean, and with `shape` as its first
 * parameter. For a small mean, its coefficient of variation is 1 / sqrt(shape). */
double beta_binomial_tail(int64_t x, int64_t n, double mean, double shape);
/* Clopper and Pearson's 95% interval for p. */
struct interval binomial_interval(double x, double n);
/* The log of the likelihood ratio of x / n against p; 0 unless x / n is the greater. */
double binomial_evidence(double x, double n, double p);

/* Cases with and without a trait, then controls with and without it. */
struct two_by_two {
    int64_t a, b, c, d;
};

/* Fisher's one-sided test that the cases have the trait more often. */
double fisher_tail(struct two_by_two table);
/* The exact conditional 95% interval of the odds ratio. */
struct interval odds_ratio_interval(struct two_by_two table);

/* Benjamini and Hochberg's q-values, in place of the p-values, which must be sorted upwards. They are the
 * smallest of a family of `tests`. */
void false_discovery_rates(double *p, size_t count, double tests);

/* How many times higher a rate is in one part of the exposure than in the rest. */
struct rate_ratio {
    double estimate; /* may be INFINITY */
    struct interval interval;
};

/* When x of n events fell in a part that has `share` of the exposure. */
struct rate_ratio rate_ratio_of(double x, double n, double share);
