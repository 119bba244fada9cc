#include "epidemiology/population/order.h"

#include "base/system/large.h"
#include "base/system/parallel.h"
#include "epidemiology/keyed.h"

enum { EPISODES_A_JOB = 50000, BLOCK = 4096 };
/* Sorting an episode takes as long as passing over this many. */
enum { PASSES_A_SORT = 32 };

/* These two keys make the kind of a crash. */
static uint64_t key_of_host(const struct episode *episode)
{
    return episode->life ? episode->life->index : episode->ci_job;
}

static uint64_t key_of_fault(const struct episode *episode)
{
    uint32_t flags = 2U * episode->selected + episode->before_repair;
    return (uint64_t)episode->type->index << 32 | episode->own->build->index << 2 | flags;
}

bool same_kind(const struct episode *a, const struct episode *b)
{
    return a->type == b->type && a->machine == b->machine && key_of_host(a) == key_of_host(b) &&
           key_of_fault(a) == key_of_fault(b);
}

/* Episodes that move to other places, without a second copy of them all. */
struct moves {
    struct episode *episodes;
    uint32_t *destinations;
    size_t count;
};

static void exchange(const struct moves *moves, size_t a, size_t b)
{
    struct episode episode = moves->episodes[a];
    uint32_t destination = moves->destinations[a];
    moves->episodes[a] = moves->episodes[b];
    moves->destinations[a] = moves->destinations[b];
    moves->episodes[b] = episode;
    moves->destinations[b] = destination;
}

/* Each block is filled from its start, so the next place in each can be kept in the processor's cache. */
static void move_into_blocks(const struct moves *moves, size_t blocks)
{
    GUARD(free) size_t *filled = must_allocate(blocks, sizeof *filled);
    for (size_t block = 0; block < blocks; block++) {
        for (size_t place = block * BLOCK + filled[block]; place < MIN((block + 1) * BLOCK, moves->count);
             place++) {
            for (size_t wanted; (wanted = moves->destinations[place] / BLOCK) != block;) {
                size_t next = wanted * BLOCK + filled[wanted]++, soon = MIN(next + 2, moves->count - 1);
                prefetch_episode(&moves->episodes[soon]);
                __builtin_prefetch(&moves->destinations[soon]);
                exchange(moves, place, next);
            }
        }
    }
}

static void move_within_block(void *context, size_t block, UNUSED size_t thread)
{
    const struct moves *moves = context;
    for (size_t place = block * BLOCK; place < MIN((block + 1) * BLOCK, moves->count); place++)
        while (moves->destinations[place] != place)
            exchange(moves, place, moves->destinations[place]);
}

static void rearrange(struct moves moves)
{
    if (moves.count <= BLOCK) {
        move_within_block(&moves, 0, 0);
        return;
    }
    size_t blocks = (moves.count + BLOCK - 1) / BLOCK;
    move_into_blocks(&moves, blocks);
    parallel_for(blocks, move_within_block, &moves);
}

static void sort_run(struct episode *episodes, size_t count, keyed_list *order, uint32_t *destinations)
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
        destinations[(const struct episode *)order->items[i].item - episodes] = (uint32_t)i;
    rearrange((struct moves){episodes, destinations, count});
}

/* Episodes that are in order of machine, to be sorted within each. */
struct machine_runs {
    struct episode *episodes;
    uint32_t *destinations; /* room for as many */
    const uint32_t *ends;
    size_t count, jobs;
};

static void sort_runs(void *context, size_t job, UNUSED size_t thread)
{
    const struct machine_runs *runs = context;
    GUARD(vector_release) keyed_list order = {0};
    for (size_t run = job * runs->count / runs->jobs; run < (job + 1) * runs->count / runs->jobs; run++) {
        size_t start = run ? runs->ends[run - 1] : 0;
        sort_run(runs->episodes + start, runs->ends[run] - start, &order, runs->destinations + start);
    }
}

void sort_by_machine(episode_list *episodes, size_t machines)
{
    /* Bucket 0 is for crashes with no host. A bucket's `next` moves from its start to its end. */
    GUARD(free) uint32_t *next = must_allocate(machines + 2, sizeof *next);
    GUARD(free) uint32_t *places = must_allocate_large(episodes->count, sizeof *places);
    for (size_t i = 0; i < episodes->count; i++)
        places[i] = episodes->items[i].machine ? episodes->items[i].machine->index + 1 : 0;
    for (size_t i = 0; i < episodes->count; i++)
        next[places[i] + 1]++;
    for (size_t bucket = 1; bucket <= machines; bucket++)
        next[bucket] += next[bucket - 1];
    for (size_t i = 0; i < episodes->count; i++)
        places[i] = next[places[i]]++;
    rearrange((struct moves){episodes->items, places, episodes->count});
    struct machine_runs runs = {episodes->items, places, next, machines + 1,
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

size_t list_by_time(const struct population *population, const struct episode *const *episodes, size_t count,
                    const struct episode **list)
{
    size_t listed = 0;
    if (count * PASSES_A_SORT < population->episodes.count) {
        for (size_t i = 0; i < count; i++)
            if (episode_is_dated(population, episodes[i]))
                list[listed++] = episodes[i];
        sort_by_time(list, listed);
        return listed;
    }
    GUARD(free) bool *wanted = must_allocate(population->episodes.count, sizeof *wanted);
    for (size_t i = 0; i < count; i++)
        wanted[episodes[i] - population->episodes.items] = true;
    FOR_EACH (episode, &population->by_time) {
        list[listed] = *episode;
        listed += wanted[*episode - population->episodes.items];
    }
    return listed;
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
