/* Sorts by a number in linear time, without following pointers. A million episodes are far larger than any
 * cache, and qsort would fetch each of them twenty times. */
#pragma once

#include "base/vector.h"

struct keyed {
    uint64_t key;
    const void *item;
};
typedef VECTOR(struct keyed) keyed_list;

/* Keys of times are in the order of the times, and NO_TIME's is the least. */
static inline uint64_t key_of_time(int64_t time)
{
    return (uint64_t)time - (uint64_t)INT64_MIN;
}

/* Gives a list `count` items, which the caller then sets. */
void keyed_reset(keyed_list *list, size_t count);
/* Those with equal keys stay in their order, so sort by the least important key first. */
void keyed_sort(keyed_list *list);
