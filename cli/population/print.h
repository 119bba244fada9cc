/* The results of rules/epidemiology/ on stdout, for a terminal. */
#pragma once

#include "analyzer/record/json.h"

/* Each takes an array. `key` is the member that tells its rows apart. */
void print_cohort_table(const json_t *cohorts, const char *key);
void print_slice_table(const json_t *slices, const char *key);
void print_host_table(const json_t *hosts);
void print_share_table(const json_t *shares);

/* Its finding, its counts and its factors. */
void print_cohort(const json_t *cohort);
/* Its verdict, with the reasons and the next step. */
void print_host(const json_t *host);
void print_findings(const json_t *overview);

/* A blank line, then a line in bold. */
void print_heading(const char *heading);
/* Says how to see the rest, if there is any. */
void print_left_out(size_t shown, size_t all);
