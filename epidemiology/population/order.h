/* Sorts episodes. */
#pragma once

#include "epidemiology/population/population.h"

/* By machine, then by what makes crashes one kind (see same_kind), then by time. */
void sort_by_machine(episode_list *episodes, size_t machines);
/* Whether two crashes could be of one episode, their times apart. */
bool same_kind(const struct episode *a, const struct episode *b);

void sort_by_time(const struct episode **episodes, size_t count);
/* Lists those of some episodes that are dated, in the order of the population's `by_time`, and gives how
 * many. They come in the population's order, and `list` has room for one more than all of them. */
size_t list_by_time(const struct population *population, const struct episode *const *episodes, size_t count,
                    const struct episode **list);
/* Of episodes in time order: how many began before a time. */
size_t episodes_before(const struct episode *const *episodes, size_t count, int64_t time);
