#include "epidemiology/keyed.h"

#include "base/system/large.h"

enum { MOST_DIGIT_BITS = 11, FEW = 24 };

/* The second half of a list's capacity is the room that sorting needs. */
void keyed_reset(keyed_list *list, size_t count)
{
    if (list->capacity < 2 * count) {
        free(list->items);
        list->capacity = MAX(2 * count, 2 * list->capacity);
        list->items = must_allocate_large(list->capacity, sizeof *list->items);
    }
    list->count = count;
}

static void sort_few(struct keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed moved = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > moved.key; at--)
            items[at] = items[at - 1];
        items[at] = moved;
    }
}

static int bits_in(uint64_t number)
{
    return 64 - __builtin_clzll(number);
}

/* Cuts the range of the keys into equal buckets, and then each bucket likewise. */
static void sort_many(struct keyed *items, struct keyed *spare, size_t count)
{
    uint64_t least = items[0].key, most = least;
    bool in_order = true;
    for (size_t i = 1; i < count; i++) {
        in_order &= items[i].key >= most;
        least = MIN(least, items[i].key);
        most = MAX(most, items[i].key);
    }
    if (in_order)
        return;
    int digit_bits = MIN(bits_in(count), MOST_DIGIT_BITS), shift = MAX(bits_in(most - least) - digit_bits, 0);
    size_t buckets = ((most - least) >> shift) + 1;
    uint32_t next[(1 << MOST_DIGIT_BITS) + 1]; /* a bucket's moves from its start to its end */
    memset(next, 0, (buckets + 1) * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[((items[i].key - least) >> shift) + 1]++;
    for (size_t bucket = 1; bucket < buckets; bucket++)
        next[bucket] += next[bucket - 1];
    for (size_t i = 0; i < count; i++)
        spare[next[(items[i].key - least) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t bucket = 0, start = 0; bucket < buckets; start = next[bucket++]) {
        if (next[bucket] - start > FEW)
            sort_many(items + start, spare, next[bucket] - start);
        else
            sort_few(items + start, next[bucket] - start);
    }
}

void keyed_sort(keyed_list *list)
{
    if (list->count > FEW)
        sort_many(list->items, list->items + list->count, list->count);
    else
        sort_few(list->items, list->count);
}
