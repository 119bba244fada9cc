/* Resolves a host's name and a time to one life. */
#include "epidemiology/population/loader.h"

#include <math.h>

/* Clocks differ a little, and an inventory may give only the date on which a host ended. */
#define EARLY_SLACK (10 * MINUTE)
#define LATE_SLACK DAY

struct host_name *host_name_for(struct loader *loader, const char *name)
{
    struct map_entry *entry = map_add(&loader->hosts, name, strlen(name));
    if (!entry->value) {
        struct host_name *added = entry->value = NEW(struct host_name);
        added->text = arena_copy(&loader->population->arena, name);
    }
    return entry->value;
}

static struct life *add_life(struct population *population, const struct host_name *name, struct window alive)
{
    struct life *life = arena_allocate(&population->arena, 1, sizeof *life);
    *life = (struct life){alive,        .name = name->text,    .weight = 1,
                          .price = NAN, .last_crash = NO_TIME, .index = (uint32_t)population->lives.count};
    return *vector_add(&population->lives) = life;
}

/* Most hosts are like many others, and share this with them. */
struct host_description {
    const char *cpu_model, *labels, *physical_host;
    struct trait_set traits;
};

static const struct host_description *description_of(struct loader *loader, const char *cpu_model,
                                                     const char *labels)
{
    struct population *population = loader->population;
    GUARD(buffer_release) struct buffer key = {.limit = SIZE_MAX / 2};
    buffer_append_text(&key, labels ?: "");
    if (cpu_model) {
        buffer_append(&key, "", 1);
        buffer_append_text(&key, cpu_model);
    }
    struct map_entry *entry = map_add(&loader->descriptions, key.data, key.size);
    if (entry->value)
        return entry->value;
    struct trait *model = trait_for(&population->traits, DIMENSION_PLACE, "cpu_model", NULL, cpu_model);
    struct host_description *added = entry->value =
        arena_allocate(&loader->descriptions.keys, 1, sizeof *added);
    added->cpu_model = model ? model->value : NULL;
    added->labels = arena_copy(&population->arena, labels);
    added->traits = traits_of_labels(&population->traits, labels, model);
    added->physical_host = trait_set_value(&added->traits, "physical_host");
    return added;
}

static void add_listed_life(struct loader *loader, const struct query *row)
{
    struct population *population = loader->population;
    struct host_name *name = host_name_for(loader, column_text(row, 0));
    struct maybe start = column_maybe(row, 1), finish = column_maybe(row, 2);
    struct life *life = add_life(
        population, name,
        (struct window){start.known ? start.value : INT64_MIN, finish.known ? finish.value : INT64_MAX});
    if (name->listed.count) {
        struct life *previous = name->listed.items[name->listed.count - 1];
        previous->alive.until = MIN(previous->alive.until, life->alive.since);
    }
    *vector_add(&name->listed) = life;

    life->listed = true;
    life->cpus = column_integer(row, 4);
    life->weight = column_maybe(row, 5).known ? column_real(row, 5) : NAN;
    life->price = column_maybe(row, 6).known ? column_real(row, 6) : NAN;
    const struct host_description *described =
        description_of(loader, column_text(row, 3), column_text(row, 7));
    life->cpu_model = described->cpu_model;
    life->labels = described->labels;
    life->physical_host = described->physical_host;
    life->traits = described->traits;
}

/* An inventory gives the hosts that are older than itself its own first day. */
static void find_known_ages(struct population *population)
{
    int64_t earliest = INT64_MAX;
    FOR_EACH (life, &population->lives)
        if ((*life)->alive.since != INT64_MIN)
            earliest = MIN(earliest, (*life)->alive.since);
    FOR_EACH (life, &population->lives)
        (*life)->age_known = (*life)->alive.since != INT64_MIN && (*life)->alive.since - HOUR > earliest;
}

static bool load_earlier_labels(struct loader *loader, struct error *error)
{
    struct query query =
        query_start(loader->store, epidemiology_assets, "population/load.sql:earlier_labels");
    while (query_next(&query)) {
        int64_t until = column_integer(&query, 1);
        struct life *life = life_marked_at(host_name_for(loader, column_text(&query, 0)), until - 1);
        if (!life)
            continue;
        struct trait_set traits = description_of(loader, life->cpu_model, column_text(&query, 2))->traits;
        *vector_add(&life->earlier) = (struct earlier_traits){until, traits};
    }
    return query_finish(&query, error);
}

bool load_inventory(struct loader *loader, struct error *error)
{
    struct query query = query_start(loader->store, epidemiology_assets, "population/load.sql:inventory");
    while (query_next(&query))
        add_listed_life(loader, &query);
    find_known_ages(loader->population);
    return query_finish(&query, error) && load_earlier_labels(loader, error);
}

/* How many of the name's listed lives had begun by a time. */
static size_t lives_begun(const struct host_name *name, int64_t time)
{
    size_t low = 0, high = name->listed.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (name->listed.items[middle]->alive.since <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct life *life_at(struct loader *loader, struct host_name *name, int64_t time)
{
    if (time == NO_TIME && name->listed.count == 1)
        return name->listed.items[0];
    size_t begun = time == NO_TIME ? 0 : lives_begun(name, time);
    struct life *previous = begun ? name->listed.items[begun - 1] : NULL;
    struct life *next = begun < name->listed.count ? name->listed.items[begun] : NULL;
    if (previous && time - LATE_SLACK < previous->alive.until)
        return previous;
    if (next && time != NO_TIME && time + EARLY_SLACK >= next->alive.since)
        return next;

    if (!name->unlisted)
        name->unlisted = must_allocate(name->listed.count + 1, sizeof *name->unlisted);
    struct window gap = {previous ? previous->alive.until : INT64_MIN,
                         next ? MAX(next->alive.since, 0) : INT64_MAX};
    if (!name->unlisted[begun])
        name->unlisted[begun] = add_life(loader->population, name, gap);
    return name->unlisted[begun];
}

struct life *life_marked_at(const struct host_name *name, int64_t time)
{
    size_t begun = lives_begun(name, time);
    if (name->unlisted && name->unlisted[begun])
        return name->unlisted[begun];
    return begun ? name->listed.items[begun - 1] : NULL;
}

void loader_release(struct loader *loader)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&loader->hosts, entry));) {
        struct host_name *name = entry->value;
        vector_release(&name->listed);
        free(name->unlisted);
        free(name);
    }
    map_release(&loader->hosts);
    map_release(&loader->descriptions);
    vector_release(&loader->reports);
}
