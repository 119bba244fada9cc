/* What to do about a finding of two causes. */
#pragma once

#include "epidemiology/summary.h"
#include "web/page.h"

/* A list with a step for each of its labels, which names the other finding that explains it, if one does. */
void write_next_steps(struct web_page *page, const struct fleet_finding *split);
