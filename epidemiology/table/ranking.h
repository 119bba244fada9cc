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

/* The rank of the item with an index. */
typedef struct rank ranker(const void *context, size_t index);

/* Two ranks between which the places from `from` up to `until` very likely lie, judging by a sample. */
struct rank_bounds {
    struct rank low, high;
};
#define ALL_RANKS ((struct rank_bounds){{INT64_MIN}, {INT64_MAX, UINT32_MAX, UINT32_MAX}})
struct rank_bounds guess_bounds(size_t count, ranker *rank_of, const void *context, size_t from,
                                size_t until);

/* The places from `from` up to `until` of `count` items, in order. The caller releases the list. A far page
 * of a million items costs one pass, in which only those near it are kept. */
static inline __attribute__((always_inline)) rank_list
rank_places(size_t count, ranker *rank_of, const void *context, size_t from, size_t until)
{
    until = MIN(until, count);
    if (from >= until)
        return (rank_list){0};
    for (struct rank_bounds bounds = guess_bounds(count, rank_of, context, from, until);;
         bounds = ALL_RANKS) {
        struct shortlist near = {.until = until};
        size_t before = 0, within = 0;
        for (size_t i = 0; i < count; i++) {
            struct rank rank = rank_of(context, i);
            before += rank.key < bounds.low.key;
            if ((uint64_t)rank.key - (uint64_t)bounds.low.key >
                    (uint64_t)bounds.high.key - (uint64_t)bounds.low.key ||
                rank_precedes(&bounds.high, &rank))
                continue;
            if (rank_precedes(&rank, &bounds.low)) {
                before++;
                continue;
            }
            within++;
            shortlist_offer(&near, rank);
        }
        if (before <= from && before + within >= until) {
            near.until = until - before;
            shortlist_finish(&near, from - before);
            return near.ranks;
        }
        vector_release(&near.ranks);
    }
}
