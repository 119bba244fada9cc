#include "unit.h"

#include "server/http/throttle.h"

#include <netinet/in.h>

DEFINE_GUARD(struct throttle *, throttle_free)

static int64_t attempt(struct throttle *throttle, uint32_t address, int token, bool is_right, int64_t now)
{
    struct sockaddr_in client = {AF_INET, .sin_addr.s_addr = address};
    GUARD(free) char *text = must_format("token-%d", token);
    return throttle_try(throttle, (struct sockaddr *)&client, text, is_right, DAY + now);
}

TEST(after_a_burst_of_guesses_one_address_waits_even_with_the_right_token)
{
    GUARD(throttle_free) struct throttle *throttle = throttle_new();
    for (int token = 0; token < THROTTLE_BURST; token++)
        assert_int_equal(attempt(throttle, 1, token, false, 0), 0);
    assert_int_equal(attempt(throttle, 1, -1, true, 0), THROTTLE_PACE);
    assert_int_equal(attempt(throttle, 2, -1, true, 0), 0);
    assert_int_equal(attempt(throttle, 1, 100, false, THROTTLE_PACE), 0);
    assert_int_equal(attempt(throttle, 1, 101, false, THROTTLE_PACE), THROTTLE_PACE);
}

TEST(right_tokens_and_one_that_is_out_of_date_cost_nothing)
{
    GUARD(throttle_free) struct throttle *throttle = throttle_new();
    for (int i = 0; i < 10 * THROTTLE_BURST; i++)
        assert_int_equal(attempt(throttle, 1, i % 2, i % 2, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_a_burst_of_guesses_one_address_waits_even_with_the_right_token),
        cmocka_unit_test(right_tokens_and_one_that_is_out_of_date_cost_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
