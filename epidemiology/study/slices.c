#include "epidemiology/study/slices.h"

#include <math.h>

enum slice_key {
    KEY_ID,
    KEY_LABEL,
    KEY_SYMBOL,
    KEY_HOST,
    KEY_PHYSICAL_HOST,
    KEY_CPU,
    KEY_CPU_MODEL,
    KEY_PROGRAM,
    KEY_BUILD_ID,
    KEY_RELEASE,
    KEY_OTHER
};
static const char *const KEYS[] = {"id",  "label",     "symbol",  "host",     "physical_host",
                                   "cpu", "cpu_model", "program", "build_id", "release",
                                   NULL};

struct slice {
    const char *value; /* NULL for the crashes that have none */
    struct cohort cohort;
    uint32_t crashes;
    uint32_t place; /* in order of their first crashes */
};
typedef VECTOR(struct slice) slice_list;

static enum slice_key key_named(const char *name)
{
    enum slice_key key = 0;
    while (KEYS[key] && strcmp(KEYS[key], name))
        key++;
    return key;
}

bool is_slice_key(const struct study_sample *sample, const char *key)
{
    const struct population *population = sample->survey.population;
    return key_named(key) != KEY_OTHER || (map_get(&population->traits.names, key, strlen(key)) &&
                                           strcmp(key, "module") && strcmp(key, "host_age"));
}

static const char *trait_value(const struct trait *trait)
{
    return trait ? trait->value : NULL;
}

static const char *value_of(const struct episode *crash, enum slice_key key, const char *name,
                            struct phrase *room)
{
    bool may_be_listed = crash->life && (key == KEY_CPU_MODEL || key >= KEY_RELEASE);
    const char *listed = may_be_listed ? trait_set_value(traits_at(crash->life, crash->time), name) : NULL;
    switch (key) {
    case KEY_ID:
        return crash->type->group[BY_CLUSTER]->name;
    case KEY_LABEL:
        return crash->type->group[BY_LABEL]->name;
    case KEY_SYMBOL:
        return crash->type->group[BY_SYMBOL]->name;
    case KEY_HOST:
        return crash->life ? crash->life->name : NULL;
    case KEY_PHYSICAL_HOST:
        return crash->machine && crash->machine->physical ? crash->machine->name : NULL;
    case KEY_CPU:
        snprintf(room->text, sizeof room->text, "%d", crash->cpu);
        return crash->cpu < 0 ? NULL : room->text;
    case KEY_CPU_MODEL:
        return listed ? listed : trait_value(crash->own->cpu_model);
    case KEY_PROGRAM:
        return trait_value(crash->own->build->program);
    case KEY_BUILD_ID:
        return trait_value(crash->own->build->id);
    case KEY_RELEASE:
        return crash->own->build->release ?: listed;
    default:
        return listed ? listed : trait_set_value(crash->own->labels, name);
    }
}

static int by_size(const void *first, const void *second)
{
    const struct slice *a = first, *b = second;
    if (a->crashes != b->crashes)
        return COMPARE(b->crashes, a->crashes);
    return a->value && b->value ? strverscmp(a->value, b->value) : COMPARE(b->value, a->value);
}

/* An index from 1 that only episodes with one value share, for the keys that have one; else 0. */
static size_t index_of(const struct episode *crash, enum slice_key key)
{
    static const enum grouping GROUPED[] = {
        [KEY_ID] = BY_CLUSTER, [KEY_LABEL] = BY_LABEL, [KEY_SYMBOL] = BY_SYMBOL};
    if (key <= KEY_SYMBOL)
        return crash->type->group[GROUPED[key]]->index + 1UL;
    return key == KEY_HOST && crash->life ? crash->life->index + 1UL : 0;
}

/* The place of the episode's slice in the list, plus one. `places` has those of the values so far. */
static uint32_t find_slice(slice_list *slices, struct map *places, const struct episode *episode,
                           enum slice_key key, const char *name, struct arena *arena)
{
    struct phrase room;
    const char *value = value_of(episode, key, name, &room);
    struct map_entry *entry = map_add(places, value ?: "", value ? strlen(value) + 1 : 0);
    if (!entry->value) {
        struct slice added = {key == KEY_CPU ? arena_copy(arena, value) : value,
                              .place = (uint32_t)slices->count};
        *vector_add(slices) = added;
        entry->value = (void *)slices->count; // NOLINT(performance-no-int-to-ptr): maps hold pointers
    }
    return (uint32_t)(size_t)entry->value;
}

/* Sets each episode's slice in `place_of`. The texts are in the arena or the population. */
static slice_list count_slices(struct cohort cohort, const char *name, uint32_t *place_of,
                               struct arena *arena)
{
    GUARD(map_release) struct map places = {0};
    GUARD(vector_release) VECTOR(uint32_t) by_index = {0};
    enum slice_key key = key_named(name);
    slice_list slices = {0};
    for (size_t i = 0; i < cohort.count; i++) {
        size_t index = index_of(cohort.items[i], key);
        while (by_index.count <= index)
            vector_add(&by_index);
        if (!index || !by_index.items[index])
            by_index.items[index] = find_slice(&slices, &places, cohort.items[i], key, name, arena);
        place_of[i] = by_index.items[index] - 1;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the map holds only places in the list
        slices.items[place_of[i]].cohort.count++;
        slices.items[place_of[i]].crashes += cohort.items[i]->crashes;
    }
    return slices;
}

/* Sorts them, and keeps the first `most`. Most of the others are compared only with the last that is kept so
 * far. */
static void keep_largest(slice_list *slices, size_t most)
{
    size_t kept = 0;
    bool has_bar = false;
    for (size_t i = 0; most && i < slices->count; i++) {
        if (!has_bar || by_size(&slices->items[i], &slices->items[most - 1]) < 0)
            slices->items[kept++] = slices->items[i];
        if (kept / 2 == most) {
            qsort(slices->items, kept, sizeof *slices->items, by_size);
            kept = most;
            has_bar = true;
        }
    }
    slices->count = kept;
    vector_sort(slices, by_size);
    slices->count = MIN(kept, most);
}

/* Keeps the `most` largest, and gives them their cohorts, in the arena. */
static void fill_largest(slice_list *slices, size_t most, struct cohort cohort, const uint32_t *place_of,
                         struct arena *arena)
{
    GUARD(free) struct cohort **kept = must_allocate(slices->count, sizeof(struct cohort *));
    keep_largest(slices, most);
    FOR_EACH (slice, slices) {
        slice->cohort = (struct cohort){arena_allocate(arena, slice->cohort.count, sizeof(struct episode *))};
        kept[slice->place] = &slice->cohort;
    }
    for (size_t i = 0; i < cohort.count; i++) {
        struct cohort *own = kept[place_of[i]];
        if (own)
            own->items[own->count++] = cohort.items[i];
    }
}

/* What is kept from one slice to the next. */
struct slice_counter {
    struct study_sample *sample;
    const char *name;
    int64_t total;
    const struct slice **life_met_by, **cluster_met_by; /* by their indexes */
};

static bool meets(const struct slice **met_by, const struct slice *slice)
{
    bool first = *met_by != slice;
    *met_by = slice;
    return first;
}

static json_t *count_slice(const struct slice_counter *counter, const struct slice *slice)
{
    struct window seen = EMPTY_WINDOW;
    int64_t hosts = 0, clusters = 0;
    double price = 0, priced = 0;
    json_t *labels = json_object();
    for (size_t i = 0, run = 0; i < slice->cohort.count; i++) {
        const struct episode *const *each = &slice->cohort.items[i], *episode = *each;
        const struct population_group *label = episode->type->group[BY_LABEL];
        prefetch_ahead(each, slice->cohort.items + slice->cohort.count);
        run += episode->crashes;
        if (i + 1 == slice->cohort.count || each[1]->type->group[BY_LABEL] != label) {
            count_member(labels, label->name, (int64_t)run);
            run = 0;
        }
        hosts += episode->life && meets(&counter->life_met_by[episode->life->index], slice);
        clusters += meets(&counter->cluster_met_by[episode->type->group[BY_CLUSTER]->index], slice);
        if (episode->time != NO_TIME)
            seen = (struct window){MIN(seen.since, episode->time), MAX(seen.until, episode->last)};
        if (episode->life && !isnan(episode->life->price)) {
            price += episode->life->price * episode->crashes;
            priced += episode->crashes;
        }
    }
    return object_of((const struct json_member[]){
        {"crashes", json_integer(slice->crashes)},
        {"share", number_json((double)slice->crashes / (double)counter->total)},
        {"hosts", json_integer(hosts)},
        {"clusters", json_integer(clusters)},
        {"labels", labels},
        {"first_seen", time_json(seen.since)},
        {"last_seen", time_json(seen.until)},
        {"hourly_price", number_json(priced > 0 ? price / priced : NAN)},
        {0},
    });
}

/* Of the life that crashed last, which is the one that the name most likely means now. */
static const char *slice_verdict(const struct study_sample *sample, const struct slice *slice)
{
    const struct episode *last = slice->cohort.items[0];
    FOR_EACH (episode, &slice->cohort)
        if ((*episode)->last > last->last)
            last = *episode;
    return last->life ? verdict_name(sample->verdicts[last->life->index]) : NULL;
}

static json_t *split_json(struct study_sample *sample, const struct slice *slice)
{
    GUARD(arena_release) struct arena arena = {0};
    const struct fleet_finding *split =
        slice->value ? find_split(&sample->survey, slice->cohort, slice->value, &arena) : NULL;
    return text_json(split ? split->text : NULL);
}

static json_t *slice_json(const struct slice_counter *counter, const struct slice *slice)
{
    enum slice_key key = key_named(counter->name);
    const struct episode *first = slice->cohort.items[0];
    json_t *object = json_object();
    json_object_set_new(object, counter->name,
                        key == KEY_CPU && slice->value ? json_integer(first->cpu) : text_json(slice->value));
    if (key == KEY_ID)
        json_object_set_new(object, "signature", text_json(first->type->group[BY_CLUSTER]->signature));
    if (key == KEY_HOST)
        json_object_set_new(object, "verdict", text_json(slice_verdict(counter->sample, slice)));
    json_object_update_missing_new(object, count_slice(counter, slice));
    if (key == KEY_SYMBOL)
        json_object_set_new(object, "split", split_json(counter->sample, slice));
    return object;
}

size_t each_slice(struct study_sample *sample, const char *name, size_t most, result_visitor *visit,
                  void *context)
{
    const struct population *population = sample->survey.population;
    GUARD(arena_release) struct arena arena = {0};
    GUARD(free) uint32_t *place_of = must_allocate(sample->cohort.count, sizeof *place_of);
    GUARD(vector_release) slice_list slices = count_slices(sample->cohort, name, place_of, &arena);
    size_t all = slices.count;
    struct slice_counter counter = {
        sample, name, .life_met_by = arena_allocate(&arena, population->lives.count, sizeof(struct slice *)),
        .cluster_met_by =
            arena_allocate(&arena, population->groups[BY_CLUSTER].count, sizeof(struct slice *))};
    FOR_EACH (slice, &slices)
        counter.total += slice->crashes;
    fill_largest(&slices, most, sample->cohort, place_of, &arena);
    FOR_EACH (slice, &slices) {
        GUARD(json_decref) json_t *json = slice_json(&counter, slice);
        visit(json, context);
    }
    return all;
}
