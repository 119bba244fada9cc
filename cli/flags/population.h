/* The flags that the commands on the population share. Each reader prints a usage error and returns false for
 * a bad value. */
#pragma once

#include "cli/flags/values.h"
#include "epidemiology/cost.h"
#include "epidemiology/table/filter.h"

// clang-format off
#define FILTER_FLAG(name, flag, value, help, ...) {flag, value, help},
/* It ends with a comma. */
#define FILTER_FLAGS CRASH_FILTERS(FILTER_FLAG)
#define PRICE_FLAGS \
    {"cost-per-crash", "AMOUNT", "what one crash costs"}, \
    {"restart-time", "DURATION", "for how long a crash wastes its host, at the inventory's price per hour"}
#define CI_FLAG {"with-ci", NULL, "judge the hosts of CI's crashes (those with the label 'ci') too"}
#define LIMIT_FLAG {"limit", "N", "print at most N rows; 0 for all (default: 30 in a table, all as CSV or JSON)"}
// clang-format on

/* The filter's texts are kept in the arena. */
MUST_CHECK bool flag_filter(const struct invocation *call, struct arena *arena, struct crash_filter *filter);
MUST_CHECK bool flag_prices(const struct invocation *call, struct prices *prices);
/* SIZE_MAX for all. */
MUST_CHECK bool flag_limit(const struct invocation *call, size_t *limit);
