#include "base/text.h"
#include "rules/epidemiology/population/loader.h"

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
    *life = (struct life){name->text,
                          alive,
                          .weight = 1,
                          .price = NAN,
                          .last_crash = NO_TIME,
                          .index = (uint32_t)population->lives.count};
    return *vector_add(&population->lives) = life;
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
    life->cpu_model = arena_copy(&population->arena, column_text(row, 3));
    life->cpus = column_integer(row, 4);
    life->weight = column_maybe(row, 5).known ? column_real(row, 5) : NAN;
    life->price = column_maybe(row, 6).known ? column_real(row, 6) : NAN;
    life->labels = arena_copy(&population->arena, column_text(row, 7));
    struct trait *model = trait_for(&population->traits, DIMENSION_PLACE, "cpu_model", NULL, life->cpu_model);
    life->traits = traits_of_labels(&population->traits, life->labels, model);
    life->physical_host = trait_set_value(&life->traits, "physical_host");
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

bool load_inventory(struct loader *loader, struct error *error)
{
    struct query query =
        query_start(loader->store, rules_assets, "epidemiology/population/load.sql:inventory");
    while (query_next(&query))
        add_listed_life(loader, &query);
    find_known_ages(loader->population);
    return query_finish(&query, error);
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

static struct machine *add_machine(struct population *population, const char *name, bool physical)
{
    struct machine *machine = arena_allocate(&population->arena, 1, sizeof *machine);
    *machine = (struct machine){name, physical, .index = (uint32_t)population->machines.count};
    return *vector_add(&population->machines) = machine;
}

static struct machine *physical_machine(struct population *population, struct map *by_name, const char *name)
{
    struct map_entry *entry = map_add(by_name, name, strlen(name));
    if (!entry->value)
        entry->value = add_machine(population, name, true);
    return entry->value;
}

/* A crash may name its physical host where the inventory does not, and a virtual machine may have moved. */
static void place_crashes(struct population *population, struct map *physical)
{
    GUARD(map_release) struct map stays = {0};
    FOR_EACH (crash, &population->episodes) {
        struct life *life = crash->life;
        const char *name =
            life && !life->physical_host ? trait_set_value(crash->labels, "physical_host") : NULL;
        if (!name)
            continue;
        crash->machine = physical_machine(population, physical, name);
        const void *stay[] = {life, crash->machine};
        struct map_entry *entry = map_add(&stays, stay, sizeof stay);
        if (!entry->value)
            entry->value = *vector_add(&crash->machine->lives) = life;
        if (crash->time >= life->last_crash) {
            life->last_crash = crash->time;
            life->machine = crash->machine;
        }
    }
}

static void place_lives(struct population *population, struct map *physical)
{
    FOR_EACH (each, &population->lives) {
        struct life *life = *each;
        if (!life->machine) {
            life->machine = life->physical_host ? physical_machine(population, physical, life->physical_host)
                                                : add_machine(population, life->name, false);
            *vector_add(&life->machine->lives) = life;
        }
        life->physical_host = life->machine->physical ? life->machine->name : NULL;
    }
}

/* The life that was running at the mark, or else the last before it. */
static struct life *marked_life(const struct host_name *name, int64_t time)
{
    size_t begun = lives_begun(name, time);
    if (name->unlisted && name->unlisted[begun])
        return name->unlisted[begun];
    return begun ? name->listed.items[begun - 1] : NULL;
}

static bool load_marks(struct loader *loader, const struct map *physical, struct error *error)
{
    struct arena *arena = &loader->population->arena;
    struct query query = query_start(loader->store, rules_assets, "epidemiology/population/load.sql:marks");
    while (query_next(&query)) {
        const char *text = column_text(&query, 0);
        struct mark *mark = arena_allocate(arena, 1, sizeof *mark);
        *mark = (struct mark){column_integer(&query, 1), arena_copy(arena, column_text(&query, 2))};
        struct machine *machine = map_get(physical, text, strlen(text));
        const struct host_name *name = map_get(&loader->hosts, text, strlen(text));
        struct life *life = name ? marked_life(name, mark->time) : NULL;
        if (life)
            life->mark = mark;
        /* Draining one virtual machine does not mend the physical host under it. */
        if (life && !machine && (!life->machine->physical || text_equal(mark->kind, "repaired")))
            machine = life->machine;
        if (machine)
            machine->mark = mark;
    }
    return query_finish(&query, error);
}

bool load_machines(struct loader *loader, struct error *error)
{
    struct population *population = loader->population;
    GUARD(map_release) struct map physical = {0};
    place_crashes(population, &physical);
    place_lives(population, &physical);
    if (!load_marks(loader, &physical, error))
        return false;
    FOR_EACH (crash, &population->episodes) {
        if (crash->life && !crash->machine)
            crash->machine = crash->life->machine;
        crash->before_mark =
            crash->machine && crash->machine->mark && crash->time < crash->machine->mark->time;
    }
    return true;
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
    vector_release(&loader->reports);
}
