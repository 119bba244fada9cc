/* The tables of the results of epidemiology/, on stdout. */
#pragma once

#include "cli/output/rows.h"
#include "epidemiology/summary.h"

/* `key` is the member that tells the rows apart. */
struct row_printer *cohort_printer(const char *key, enum row_format format);
struct row_printer *slice_printer(const char *key, enum row_format format);
struct row_printer *host_printer(enum row_format format);

/* It takes an array. */
void print_share_table(const json_t *shares);

void print_factor_table(const struct cohort_summary *cohort);
