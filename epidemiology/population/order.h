/* Sorts episodes. */
#pragma once

#include "epidemiology/population/population.h"

/* By machine, then by what makes crashes one kind (see same_kind), then by time. */
void sort_by_machine(episode_list *episodes, size_t machines);
/* Whether two crashes could be of one episode, their times apart. */
bool same_kind(const struct episode *a, const struct episode *b);

void sort_by_time(const struct episode **episodes, size_t count);
/* Of episodes in time order: how many began before a time. */
size_t episodes_before(const struct episode *const *episodes, size_t count, int64_t time);
