#include "cli/flags/population.h"

enum { TABLE_ROWS = 30 };
static const double MOST_COST = 1e12;

bool flag_filter(const struct invocation *call, struct arena *arena, struct crash_filter *filter)
{
    struct error error;
    *filter = NO_FILTER;
    filter->with_messages = true;
    for (const struct filter_kind *kind = FILTER_KINDS; kind->name; kind++) {
        const char *text = flag_text(call, kind->flag);
        if (!filter_set(filter, kind, text, arena, &error))
            return refuse(call, "--%s: %s", kind->flag, error.message);
        /* An unset variable in a script must not pass for no filter. */
        if (text && !filter->values[kind - FILTER_KINDS])
            return refuse(call, "--%s needs a value", kind->flag);
    }
    return filter->window.since < filter->window.until || refuse(call, "--since must be before --until");
}

bool flag_prices(const struct invocation *call, struct prices *prices)
{
    const char *amount = flag_text(call, "cost-per-crash");
    char *end = NULL;
    *prices = (struct prices){amount ? strtod(amount, &end) : 0};
    if (amount && (*end || !(prices->per_crash > 0 && prices->per_crash <= MOST_COST)))
        return refuse_value(call, "cost-per-crash", amount, "a number above 0");
    return flag_duration(call, "restart-time", &prices->restart_time);
}

bool flag_limit(const struct invocation *call, size_t *limit)
{
    int64_t value = call->json || flag_given(call, "csv") ? 0 : TABLE_ROWS;
    if (!flag_integer(call, "limit", 0, INT32_MAX, &value))
        return false;
    *limit = value ? (size_t)value : SIZE_MAX;
    return true;
}
