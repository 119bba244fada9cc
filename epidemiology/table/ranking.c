#include "epidemiology/table/ranking.h"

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
        while (rank_precedes(&ranks[low], &pivot))
            low++;
        while (rank_precedes(&pivot, &ranks[high]))
            high--;
        if (low >= high)
            return high + 1;
        exchange(&ranks[low], &ranks[high]);
    }
}

/* Puts into the places from `from` up to `until` what a full sort would put there. */
static void rank_part(struct rank *ranks, size_t count, size_t from, size_t until)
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

void shortlist_add(struct shortlist *list, struct rank rank)
{
    enum { LEAST_SPARE = 256 };
    *vector_add(&list->ranks) = rank;
    if (list->ranks.count < list->until ||
        list->ranks.count - list->until < MAX(list->until / 2, LEAST_SPARE))
        return;
    rank_part(list->ranks.items, list->ranks.count, list->until - 1, list->until);
    list->ranks.count = list->until;
    list->is_cut = true;
}

void shortlist_finish(struct shortlist *list, size_t from)
{
    size_t until = MIN(list->until, list->ranks.count);
    rank_part(list->ranks.items, list->ranks.count, from, until);
    list->ranks.count = until - MIN(from, until);
    for (size_t i = 0; i < list->ranks.count; i++)
        list->ranks.items[i] = list->ranks.items[from + i];
}

/* The margin is four standard deviations of a place in the sample. */
struct rank_bounds guess_bounds(size_t count, ranker *rank_of, const void *context, size_t from, size_t until)
{
    enum { SAMPLE = 4096, MARGIN = 128 };
    struct rank_bounds bounds = ALL_RANKS;
    if (count < 4 * SAMPLE)
        return bounds;
    GUARD(free) struct rank *sample = must_allocate(SAMPLE, sizeof *sample);
    for (size_t i = 0; i < SAMPLE; i++)
        sample[i] = rank_of(context, i * count / SAMPLE);
    size_t low = from * SAMPLE / count, high = until * SAMPLE / count + MARGIN;
    rank_part(sample, SAMPLE, low - MIN(low, MARGIN), high + 1);
    if (low >= MARGIN)
        bounds.low = sample[low - MARGIN];
    if (high < SAMPLE)
        bounds.high = sample[high];
    return bounds;
}
