/* What the commands that search do first. */
#pragma once

#include "epidemiology/table/filter.h"

/* Brings the search index up to date, and says so if that takes a while. If the file cannot be written, it
 * says how many crashes a search will miss. */
void update_search_index(struct store *store);
/* Opens an existing database, and does that if the filter has a search. */
struct store *open_to_filter(const char *path, const struct crash_filter *filter, struct error *error);
