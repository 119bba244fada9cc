/* One result of epidemiology/ in words, on stdout. */
#pragma once

#include "epidemiology/summary.h"

/* Its finding, its counts and its factors. */
void print_cohort(const json_t *cohort, const struct cohort_summary *summary);
/* Its verdict, with the reasons and the next step. */
void print_host(const json_t *json);
void print_findings(const struct overview *overview);
