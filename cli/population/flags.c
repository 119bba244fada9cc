#include "cli/population/flags.h"

#include "base/time.h"

enum { TABLE_ROWS = 30 };
static const double MOST_COST = 1e12;

bool flag_window(const struct invocation *call, struct window *window)
{
    *window = ALL_TIME;
    if (!flag_time(call, "since", &window->since) || !flag_time(call, "until", &window->until))
        return false;
    if (window->since >= window->until)
        usage_error(call, "--since must be before --until");
    return window->since < window->until;
}

bool flag_prices(const struct invocation *call, struct prices *prices)
{
    const char *amount = flag_text(call, "cost-per-crash"), *duration = flag_text(call, "restart-time");
    char *end = NULL;
    *prices = (struct prices){amount ? strtod(amount, &end) : 0};
    if (amount && (*end || !(prices->per_crash > 0 && prices->per_crash <= MOST_COST))) {
        usage_error(call, "--cost-per-crash needs a number above 0, not '%s'", amount);
        return false;
    }
    if (duration && (!duration_parse(duration, &prices->restart_time) || prices->restart_time <= 0)) {
        usage_error(call, "--restart-time needs a duration such as 90s or 5m, not '%s'", duration);
        return false;
    }
    return true;
}

bool flag_limit(const struct invocation *call, size_t *limit)
{
    int64_t value = call->json ? 0 : TABLE_ROWS;
    if (!flag_integer(call, "limit", 0, INT32_MAX, &value))
        return false;
    *limit = value ? (size_t)value : SIZE_MAX;
    return true;
}
