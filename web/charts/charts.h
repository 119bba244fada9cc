/* The charts that have no time axis. Each writes a whole card, or nothing if it has nothing to show.
 *
 * No chart's SVG is scaled: lengths across are percentages, so that text keeps its size on any screen. */
#pragma once

#include "epidemiology/table/members.h"
#include "web/page.h"

/* The risk ratios of a cohort's factors, with their intervals, on a logarithmic scale. */
void chart_forest(struct web_page *page, const struct cohort_summary *cohort);
/* The crashes during one life of a host, on each of its logical CPUs. */
void chart_cpu_strip(struct web_page *page, const member_list *members, const struct host_summary *life);
/* The counters and the hardware errors of one life of the page's host. */
void chart_host_history(struct web_page *page, const member_list *members, const struct host_summary *life);
/* The stacks of these crashes, merged from the outermost frame. */
void chart_flame(struct web_page *page, const member_list *members);
/* Each symbol's share of crashes beside its share of cycles. */
void chart_shares(struct web_page *page, const member_list *members);

/* Not a card: one horizontal bar, of those CSS classes, from 0 to 1. */
void chart_meter(struct web_page *page, double share, const char *classes);
