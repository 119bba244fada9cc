/* The tables of the results of epidemiology/, on stdout. */
#pragma once

#include "cli/output/rows.h"
#include "epidemiology/summary.h"

/* Each takes an array. `key` is the member that tells its rows apart. */
void print_cohort_table(const json_t *cohorts, const char *key, enum row_format format);
void print_slice_table(const json_t *slices, const char *key, enum row_format format);
void print_host_table(const json_t *hosts, enum row_format format);
void print_share_table(const json_t *shares);

void print_factor_table(const struct cohort_summary *cohort);
