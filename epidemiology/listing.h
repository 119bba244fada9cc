/* The snapshot's rows for some of the crashes, as the commands and the API list them under a filter. */
#pragma once

#include "epidemiology/snapshot.h"
#include "epidemiology/table/groups.h"

/* Visits the cohort of each cluster, or of each label, that has some of these crashes, largest first. Its
 * counts are theirs, and its factors and its onset remain those of all its crashes. */
MUST_CHECK bool each_cohort_of(struct store *store, const struct crash_table *table,
                               const member_list *members, enum crash_column column, result_visitor *visit,
                               void *context, struct error *error);
/* Sets a row's crashes, hosts, first_seen and last_seen. */
void set_counts(json_t *row, const struct crash_group *group);

/* An object whose keys are the names of their hosts. */
json_t *hosts_of(const struct crash_table *table, const member_list *members);

/* Spares a search the slow queries for what the table holds. */
struct search;
void search_use_table(struct search *search, const struct crash_table *table);
