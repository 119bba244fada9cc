/* The expected values are SciPy 1.10's; each test names the call. */
#include "unit.h"

#include "epidemiology/statistics.h"

#include <math.h>

static void assert_close(double value, double expected)
{
    if (value != expected && !(fabs(value / expected - 1) < 1e-6))
        fail_msg("%.12g is not %.12g", value, expected);
}

static void assert_interval(struct interval interval, double low, double high)
{
    assert_close(interval.low, low);
    assert_close(interval.high, high);
}

/* binom.sf(x - 1, n, p), and special.betainc for fractions */
TEST(binomial_tails_match_scipy)
{
    assert_close(binomial_tail(3, 10, 0.2), 0.3222004736);
    assert_close(binomial_tail(60, 60, 0.14), 5.857093280571e-52);
    assert_close(binomial_tail(5, 25, 1e-4), 5.304152206716e-16);
    assert_close(binomial_tail(5200, 10000, 0.5), 3.296757799336e-05);
    assert_close(binomial_tail(1, 1000000, 1e-7), 0.095162586488);
    assert_close(binomial_tail(2, 50, 0.5), 1);
    assert_close(binomial_tail(2.5, 7.25, 0.1), 0.071487663480);
}

/* The sum of betabinom.pmf(k, n, shape, shape * (1 - mean) / mean) from x up */
TEST(beta_binomial_tails_match_scipy)
{
    assert_close(beta_binomial_tail(5, 25, 0.001, 3), 5.253631205155e-10);
    assert_close(beta_binomial_tail(10, 10, 0.2, 2), 1.190759704692e-04);
    assert_close(beta_binomial_tail(6, 900, 1e-5, 1.5), 1.295021019919e-13);
    assert_close(beta_binomial_tail(40, 600, 0.02, 2), 0.012860107262);
    assert_close(beta_binomial_tail(1, 4, 0.5, 0.5), 0.7265625);
}

TEST(tails_are_certain_or_impossible_at_the_edges)
{
    assert_close(binomial_tail(0, 5, 0.3), 1);
    assert_close(binomial_tail(6, 5, 0.3), 0);
    assert_close(binomial_tail(5, 5, 1), 1);
    assert_close(beta_binomial_tail(0, 0, 0.3, 2), 1);
    assert_close(beta_binomial_tail(4, 4, 1, 2), 1);
    assert_close(beta_binomial_tail(5, 4, 0.5, 2), 0);
}

/* beta.ppf(0.025, x, n - x + 1) and beta.ppf(0.975, x + 1, n - x) */
TEST(binomial_intervals_match_scipy)
{
    assert_interval(binomial_interval(0, 10), 0, 0.308497107819);
    assert_interval(binomial_interval(3, 10), 0.066739511178, 0.652452850060);
    assert_interval(binomial_interval(60, 60), 0.940370507714, 1);
    assert_interval(binomial_interval(1, 100000), 2.531780478e-07, 5.571516034e-05);
    assert_interval(binomial_interval(5200, 10000), 0.510153394720, 0.529834951486);
}

/* fisher_exact(table, "greater") and contingency.odds_ratio(table).confidence_interval() */
TEST(two_by_two_tables_match_scipy)
{
    static const struct {
        struct two_by_two table;
        double p, low, high;
    } CASES[] = {
        {{8, 2, 1, 5}, 0.024475524476, 1.008849207948, 1059.639495086},
        {{60, 0, 1400, 9000}, 1.694689743929e-52, 101.161059415, INFINITY},
        {{3, 7, 30, 70}, 0.626189000984, 0.156381741689, 4.757546950291},
        {{500, 400, 4000, 6000}, 1.572642330467e-19, 1.630519247534, 2.156900706994},
        {{0, 5, 5, 5}, 1, 0, 1.877826026462},
        {{12, 3, 0, 40}, 1.037084922705e-09, 20.924047606105, INFINITY},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_close(fisher_tail(CASES[i].table), CASES[i].p);
        assert_interval(odds_ratio_interval(CASES[i].table), CASES[i].low, CASES[i].high);
    }
}

/* Half of power_divergence([30, 10], [8, 32], lambda_="log-likelihood") */
TEST(evidence_is_the_one_sided_log_likelihood_ratio)
{
    assert_close(binomial_evidence(30, 40, 0.2), 28.021167101413);
    assert_close(binomial_evidence(5, 40, 0.2), 0);
}

TEST(a_q_value_is_never_above_that_of_a_greater_p)
{
    double p[] = {0.001, 0.008, 0.009, 0.2};
    false_discovery_rates(p, COUNT_OF(p), 30);
    assert_close(p[0], 0.03);
    assert_close(p[1], 0.09);
    assert_close(p[2], 0.09);
    assert_close(p[3], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binomial_tails_match_scipy),
        cmocka_unit_test(beta_binomial_tails_match_scipy),
        cmocka_unit_test(tails_are_certain_or_impossible_at_the_edges),
        cmocka_unit_test(binomial_intervals_match_scipy),
        cmocka_unit_test(two_by_two_tables_match_scipy),
        cmocka_unit_test(evidence_is_the_one_sided_log_likelihood_ratio),
        cmocka_unit_test(a_q_value_is_never_above_that_of_a_greater_p),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
