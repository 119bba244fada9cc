/* Crashes counted by one key. study.h describes the result. */
#pragma once

#include "epidemiology/survey/survey.h"

/* Whether any crash could have a value for the key. */
bool is_slice_key(const struct population *population, const char *key);
/* At most `most` slices of the population's `crashes`: the selected ones, or all. The key of the name "id" is
 * the cluster. */
json_t *slices_of(const struct survey *survey, const char *name, bool selected_only, size_t most);
