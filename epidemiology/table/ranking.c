#include "epidemiology/table/ranking.h"

static bool precedes(const struct rank *a, const struct rank *b)
{
    return a->key != b->key ? a->key < b->key : a->tie != b->tie ? a->tie < b->tie : a->index < b->index;
}

static void exchange(struct rank *a, struct rank *b)
{
    struct rank held = *a;
    *a = *b;
    *b = held;
}

/* Hoare's. Gives a place, neither 0 nor `count`, before which nothing follows anything after it. */
static size_t partition(struct rank *ranks, size_t count)
{
    /* Crashes come nearly in order, or in runs, which a fixed choice of pivot could be slow on. */
    exchange(ranks, &ranks[(ranks[count / 2].index * 2654435761UL + count) % count]);
    struct rank pivot = ranks[0];
    for (size_t low = 0, high = count - 1;; low++, high--) {
        while (precedes(&ranks[low], &pivot))
            low++;
        while (precedes(&pivot, &ranks[high]))
            high--;
        if (low >= high)
            return high + 1;
        exchange(&ranks[low], &ranks[high]);
    }
}

void rank_part(struct rank *ranks, size_t count, size_t from, size_t until)
{
    while (count > 1 && from < MIN(until, count)) {
        size_t middle = partition(ranks, count);
        if (until <= middle) {
            count = middle;
            continue;
        }
        rank_part(ranks, middle, from, middle);
        ranks += middle;
        count -= middle;
        from -= MIN(from, middle);
        until -= middle;
    }
}
