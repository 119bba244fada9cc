#include "epidemiology/population/order.h"

#include "base/system/large.h"
#include "base/system/parallel.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 512, EPISODES_A_JOB = 50000 };

static int by_kind(const struct episode *a, const struct episode *b)
{
    if (a->life != b->life)
        return COMPARE(a->life->index, b->life->index);
    if (a->ci_job != b->ci_job)
        return COMPARE(a->ci_job, b->ci_job);
    if (a->type != b->type)
        return COMPARE(a->type->index, b->type->index);
    if (a->build != b->build)
        return COMPARE(a->build->index, b->build->index);
    return COMPARE(2 * a->selected + a->before_repair, 2 * b->selected + b->before_repair);
}

bool same_kind(const struct episode *a, const struct episode *b)
{
    return a->machine == b->machine && !by_kind(a, b);
}

static int by_kind_then_time(const void *first, const void *second)
{
    const struct episode *a = first, *b = second;
    int order = by_kind(a, b);
    return order ? order : COMPARE(a->time, b->time);
}

/* Episodes that are in order of machine, to be sorted within each. */
struct machine_runs {
    struct episode *episodes;
    const size_t *ends;
    size_t count, jobs;
};

static void sort_runs(void *context, size_t job, UNUSED size_t thread)
{
    const struct machine_runs *runs = context;
    for (size_t run = job * runs->count / runs->jobs; run < (job + 1) * runs->count / runs->jobs; run++) {
        size_t start = run ? runs->ends[run - 1] : 0;
        qsort(runs->episodes + start, runs->ends[run] - start, sizeof *runs->episodes, by_kind_then_time);
    }
}

void sort_by_machine(episode_list *episodes, size_t machines)
{
    /* Bucket 0 is for crashes with no host. A bucket's `next` moves from its start to its end. */
    GUARD(free) size_t *next = must_allocate(machines + 2, sizeof *next);
    GUARD(free) uint32_t *buckets = must_allocate(episodes->count, sizeof *buckets);
    for (size_t i = 0; i < episodes->count; i++) {
        buckets[i] = episodes->items[i].machine ? episodes->items[i].machine->index + 1 : 0;
        next[buckets[i] + 1]++;
    }
    for (size_t bucket = 1; bucket <= machines; bucket++)
        next[bucket] += next[bucket - 1];
    struct episode *sorted = must_allocate_large(episodes->count, sizeof *sorted);
    for (size_t i = 0; i < episodes->count; i++)
        sorted[next[buckets[i]]++] = episodes->items[i];
    free(episodes->items);
    *episodes = (episode_list){sorted, episodes->count, episodes->count};
    struct machine_runs runs = {sorted, next, machines + 1, episodes->count / EPISODES_A_JOB + 1};
    parallel_for(runs.jobs, sort_runs, &runs);
}

struct timed {
    uint64_t key;
    const struct episode *episode;
};

static void sort_by_digit(const struct timed *from, struct timed *to, size_t count, int shift)
{
    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

void sort_by_time(const struct episode **episodes, size_t count)
{
    GUARD(free) struct timed *room = must_allocate_large(2 * count, sizeof *room);
    struct timed *keys = room, *spare = room + count;
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++) {
        keys[i] = (struct timed){(uint64_t)episodes[i]->time - (uint64_t)NO_TIME, episodes[i]};
        varying |= keys[i].key ^ keys[0].key;
    }
    if (count < FEW)
        qsort(keys, count, sizeof *keys, by_leading_key);
    for (int shift = 0; count >= FEW && shift < 64 && varying >> shift; shift += DIGIT_BITS) {
        struct timed *sorted = spare;
        sort_by_digit(keys, sorted, count, shift);
        spare = keys;
        keys = sorted;
    }
    for (size_t i = 0; i < count; i++)
        episodes[i] = keys[i].episode;
}

size_t episodes_before(const struct episode *const *episodes, size_t count, int64_t time)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (episodes[middle]->time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
