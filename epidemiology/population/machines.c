/* Groups lives into the machines that can be faulty, and applies the marks. */
#include "base/text.h"
#include "epidemiology/population/loader.h"

static struct machine *add_machine(struct population *population, const char *name, bool physical)
{
    struct machine *machine = arena_allocate(&population->arena, 1, sizeof *machine);
    *machine = (struct machine){.name = name,
                                .physical = physical,
                                .repaired = NO_TIME,
                                .index = (uint32_t)population->machines.count};
    return *vector_add(&population->machines) = machine;
}

static struct machine *physical_machine(struct population *population, struct map *by_name, const char *name)
{
    struct map_entry *entry = map_add(by_name, name, strlen(name));
    if (!entry->value)
        entry->value = add_machine(population, name, true);
    return entry->value;
}

/* A crash may name its physical host where the inventory does not, and a virtual machine may have moved. NULL
 * if it happened on the one that the inventory names last. */
static const char *other_physical_host(const struct episode *crash)
{
    const struct life *life = crash->life;
    const char *name =
        life->earlier.count ? trait_set_value(traits_at(life, crash->time), "physical_host") : NULL;
    if (!life->physical_host)
        return name ? name : trait_set_value(crash->own->labels, "physical_host");
    return text_equal(name, life->physical_host) ? NULL : name;
}

static void place_crashes(struct population *population, struct map *physical)
{
    GUARD(map_release) struct map stays = {0};
    FOR_EACH (crash, &population->episodes) {
        struct life *life = crash->life;
        const char *name = life ? other_physical_host(crash) : NULL;
        if (!name)
            continue;
        crash->machine = physical_machine(population, physical, name);
        const void *stay[] = {life, crash->machine};
        struct map_entry *entry = map_add(&stays, stay, sizeof stay);
        if (!entry->value)
            entry->value = *vector_add(&crash->machine->lives) = life;
        if (!life->physical_host && crash->time >= life->last_crash) {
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

static bool load_marks(struct loader *loader, const struct map *physical, struct error *error)
{
    struct arena *arena = &loader->population->arena;
    struct query query = query_start(loader->store, epidemiology_assets, "population/load.sql:marks");
    while (query_next(&query)) {
        const char *text = column_text(&query, 0);
        struct mark *mark = arena_allocate(arena, 1, sizeof *mark);
        *mark = (struct mark){arena_copy(arena, text), column_integer(&query, 1),
                              text_equal(column_text(&query, 2), "repaired")};
        struct machine *machine = map_get(physical, text, strlen(text));
        const struct host_name *name = map_get(&loader->hosts, text, strlen(text));
        struct life *life = name ? life_marked_at(name, mark->time) : NULL;
        if (life)
            life->mark = mark;
        /* Draining one virtual machine does not mend the physical host under it. */
        if (life && !machine && (!life->machine->physical || mark->repaired))
            machine = life->machine;
        if (machine)
            machine->mark = mark;
        if (machine && mark->repaired)
            machine->repaired = mark->time;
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
        crash->before_repair = crash->machine && crash->time < crash->machine->repaired;
    }
    return true;
}
