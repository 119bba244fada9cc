/* One screenful of a long list, without sorting the rest. */
#pragma once

#include "base/vector.h"

/* The lowest key comes first, then the lowest tie, then the lowest index. */
struct rank {
    int64_t key;
    uint32_t tie;
    uint32_t index; /* of whatever is ranked */
};
typedef VECTOR(struct rank) rank_list;

/* Puts into the places from `from` up to `until` what a full sort would put there. */
void rank_part(struct rank *ranks, size_t count, size_t from, size_t until);
