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

static inline bool rank_precedes(const struct rank *a, const struct rank *b)
{
    if (a->key != b->key)
        return a->key < b->key;
    return a->tie != b->tie ? a->tie < b->tie : a->index < b->index;
}

/* The first `until` of all the ranks that are offered. Start with zeroes but for that, which may be SIZE_MAX.
 */
struct shortlist {
    rank_list ranks;
    size_t until;
    bool is_cut; /* then the rank at `until` - 1 is the one to beat */
};

static inline void shortlist_release_guard(struct shortlist *list)
{
    vector_release(&list->ranks);
}

void shortlist_add(struct shortlist *list, struct rank rank);
static inline bool shortlist_wants(const struct shortlist *list, struct rank rank)
{
    return list->until && (!list->is_cut || rank_precedes(&rank, &list->ranks.items[list->until - 1]));
}
/* It is quickest if the best come first. */
static inline void shortlist_offer(struct shortlist *list, struct rank rank)
{
    if (shortlist_wants(list, rank))
        shortlist_add(list, rank);
}
/* Leaves only the places from `from` on in `ranks`, in order. */
void shortlist_finish(struct shortlist *list, size_t from);
