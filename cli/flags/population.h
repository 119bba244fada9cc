/* The flags that the commands on the population share. Each reader prints a usage error and returns false for
 * a bad value. */
#pragma once

#include "cli/flags/values.h"
#include "epidemiology/cost.h"
#include "epidemiology/window.h"

// clang-format off
#define WINDOW_FLAGS \
    {"since", "TIME", "only crashes from this time on, or from this long ago, such as 7d"}, \
    {"until", "TIME", "only crashes before this time, or before this long ago"}
#define PRICE_FLAGS \
    {"cost-per-crash", "AMOUNT", "what one crash costs"}, \
    {"restart-time", "DURATION", "for how long a crash wastes its host, at the inventory's price per hour"}
#define CI_FLAG {"with-ci", NULL, "judge the hosts of CI's crashes (those with the label 'ci') too"}
#define LIMIT_FLAG {"limit", "N", "print at most N rows; 0 for all (default: 30 in a table, all as CSV or JSON)"}
// clang-format on

MUST_CHECK bool flag_window(const struct invocation *call, struct window *window);
MUST_CHECK bool flag_prices(const struct invocation *call, struct prices *prices);
/* SIZE_MAX for all. */
MUST_CHECK bool flag_limit(const struct invocation *call, size_t *limit);
