#include "epidemiology/population/order.h"

#include "base/system/large.h"
#include "base/system/parallel.h"
#include "epidemiology/keyed.h"

enum { EPISODES_A_JOB = 50000, MOVES_AHEAD = 8 };

/* These two keys make the kind of a crash. */
static uint64_t key_of_host(const struct episode *episode)
{
    return episode->life ? episode->life->index : episode->ci_job;
}

static uint64_t key_of_fault(const struct episode *episode)
{
    uint32_t flags = 2U * episode->selected + episode->before_repair;
    return (uint64_t)episode->type->index << 32 | episode->build->index << 2 | flags;
}

bool same_kind(const struct episode *a, const struct episode *b)
{
    return a->type == b->type && a->machine == b->machine && key_of_host(a) == key_of_host(b) &&
           key_of_fault(a) == key_of_fault(b);
}

/* Moves into each place the episode that `sources` names for it, without a second copy of them all. The moves
 * form cycles, and a place that is done is its own source. */
static void rearrange(struct episode *episodes, uint32_t *sources, size_t count)
{
    for (uint32_t first = 0; first < count; first++) {
        if (sources[first] == first)
            continue;
        struct episode held = episodes[first];
        uint32_t place = first, ahead = first;
        for (int i = 0; i < MOVES_AHEAD; i++)
            ahead = sources[ahead];
        while (sources[place] != first) {
            uint32_t source = sources[place];
            ahead = sources[ahead];
            prefetch_episode(&episodes[ahead]);
            episodes[place] = episodes[source];
            sources[place] = place;
            place = source;
        }
        episodes[place] = held;
        sources[place] = place;
    }
}

static void sort_run(struct episode *episodes, size_t count, keyed_list *order, uint32_t *sources)
{
    keyed_reset(order, count);
    for (size_t i = 0; i < count; i++)
        order->items[i] = (struct keyed){key_of_time(episodes[i].time), &episodes[i]};
    keyed_sort(order);
    FOR_EACH (each, order)
        each->key = key_of_fault(each->item);
    keyed_sort(order);
    FOR_EACH (each, order)
        each->key = key_of_host(each->item);
    keyed_sort(order);
    for (size_t i = 0; i < count; i++)
        sources[i] = (uint32_t)((const struct episode *)order->items[i].item - episodes);
    rearrange(episodes, sources, count);
}

/* Episodes that are in order of machine, to be sorted within each. */
struct machine_runs {
    struct episode *episodes;
    uint32_t *sources; /* room for as many */
    const uint32_t *ends;
    size_t count, jobs;
};

static void sort_runs(void *context, size_t job, UNUSED size_t thread)
{
    const struct machine_runs *runs = context;
    GUARD(vector_release) keyed_list order = {0};
    for (size_t run = job * runs->count / runs->jobs; run < (job + 1) * runs->count / runs->jobs; run++) {
        size_t start = run ? runs->ends[run - 1] : 0;
        sort_run(runs->episodes + start, runs->ends[run] - start, &order, runs->sources + start);
    }
}

void sort_by_machine(episode_list *episodes, size_t machines)
{
    /* Bucket 0 is for crashes with no host. A bucket's `next` moves from its start to its end. */
    GUARD(free) uint32_t *next = must_allocate(machines + 2, sizeof *next);
    GUARD(free) uint32_t *buckets = must_allocate_large(2 * episodes->count, sizeof *buckets);
    uint32_t *sources = buckets + episodes->count;
    for (size_t i = 0; i < episodes->count; i++) {
        buckets[i] = episodes->items[i].machine ? episodes->items[i].machine->index + 1 : 0;
        next[buckets[i] + 1]++;
    }
    for (size_t bucket = 1; bucket <= machines; bucket++)
        next[bucket] += next[bucket - 1];
    for (uint32_t i = 0; i < episodes->count; i++)
        sources[next[buckets[i]]++] = i;
    rearrange(episodes->items, sources, episodes->count);
    struct machine_runs runs = {episodes->items, sources, next, machines + 1,
                                episodes->count / EPISODES_A_JOB + 1};
    parallel_for(runs.jobs, sort_runs, &runs);
}

void sort_by_time(const struct episode **episodes, size_t count)
{
    GUARD(vector_release) keyed_list order = {0};
    keyed_reset(&order, count);
    for (size_t i = 0; i < count; i++)
        order.items[i] = (struct keyed){key_of_time(episodes[i]->time), episodes[i]};
    keyed_sort(&order);
    for (size_t i = 0; i < count; i++)
        episodes[i] = order.items[i].item;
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
