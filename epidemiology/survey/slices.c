#include "epidemiology/survey/slices.h"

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
    KEY_OTHER
};
static const char *const KEYS[] = {"id",  "label",     "symbol",  "host",     "physical_host",
                                   "cpu", "cpu_model", "program", "build_id", NULL};

struct slice {
    const char *value; /* NULL for the crashes that have none */
    VECTOR(const struct episode *) crashes;
};

static enum slice_key key_named(const char *name)
{
    enum slice_key key = 0;
    while (KEYS[key] && strcmp(KEYS[key], name))
        key++;
    return key;
}

bool is_slice_key(const struct population *population, const char *key)
{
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
    const char *listed = crash->life ? trait_set_value(&crash->life->traits, name) : NULL;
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
        return listed ? listed : trait_value(crash->cpu_model);
    case KEY_PROGRAM:
        return trait_value(crash->build->program);
    case KEY_BUILD_ID:
        return trait_value(crash->build->id);
    default:
        return listed ? listed : trait_set_value(crash->labels, name);
    }
}

static int by_size(const void *first, const void *second)
{
    const struct slice *a = *(struct slice *const *)first, *b = *(struct slice *const *)second;
    if (a->crashes.count != b->crashes.count)
        return COMPARE(b->crashes.count, a->crashes.count);
    return a->value && b->value ? strverscmp(a->value, b->value) : COMPARE(b->value, a->value);
}

static void add_distinct(struct map *seen, const void *pointer)
{
    if (pointer)
        map_add(seen, &pointer, sizeof pointer);
}

static void count_slice(const struct slice *slice, size_t total, json_t *object)
{
    GUARD(map_release) struct map hosts = {0};
    GUARD(map_release) struct map clusters = {0};
    struct window seen = EMPTY_WINDOW;
    double price = 0, priced = 0;
    json_t *labels = json_object();
    FOR_EACH (each, &slice->crashes) {
        const struct episode *crash = *each;
        add_distinct(&hosts, crash->life);
        add_distinct(&clusters, crash->type->group[BY_CLUSTER]);
        count_member(labels, crash->type->group[BY_LABEL]->name, 1);
        if (crash->time != NO_TIME)
            seen = (struct window){MIN(seen.since, crash->time), MAX(seen.until, crash->time)};
        if (crash->life && !isnan(crash->life->price)) {
            price += crash->life->price;
            priced++;
        }
    }
    json_object_update_missing_new(object,
                                   object_of((const struct json_member[]){
                                       {"crashes", json_integer((json_int_t)slice->crashes.count)},
                                       {"share", number_json((double)slice->crashes.count / total)},
                                       {"hosts", json_integer((json_int_t)hosts.count)},
                                       {"clusters", json_integer((json_int_t)clusters.count)},
                                       {"labels", labels},
                                       {"first_seen", time_json(seen.since)},
                                       {"last_seen", time_json(seen.until)},
                                       {"hourly_price", number_json(priced > 0 ? price / priced : NAN)},
                                       {0},
                                   }));
}

/* Of the life that crashed last, which is the one that the name most likely means now. */
static const char *slice_verdict(const struct survey *survey, const struct slice *slice)
{
    const struct episode *last = slice->crashes.items[0];
    FOR_EACH (crash, &slice->crashes)
        if ((*crash)->time > last->time)
            last = *crash;
    return last->life ? verdict_name(verdict_of(survey->verdicts, last->life)) : NULL;
}

static json_t *slice_json(const struct survey *survey, const struct slice *slice, const char *name,
                          size_t total)
{
    enum slice_key key = key_named(name);
    const struct episode *first = slice->crashes.items[0];
    json_t *object = json_object();
    json_object_set_new(object, name,
                        key == KEY_CPU && slice->value ? json_integer(first->cpu) : text_json(slice->value));
    if (key == KEY_ID)
        json_object_set_new(object, "signature", text_json(first->type->group[BY_CLUSTER]->signature));
    if (key == KEY_HOST)
        json_object_set_new(object, "verdict", text_json(slice_verdict(survey, slice)));
    count_slice(slice, total, object);
    return object;
}

json_t *slices_of(const struct survey *survey, const char *name, bool selected_only, size_t most)
{
    GUARD(map_release) struct map by_value = {0};
    GUARD(vector_release) VECTOR(struct slice *) slices = {0};
    enum slice_key key = key_named(name);
    size_t total = 0;
    FOR_EACH (crash, &survey->population->crashes) {
        if (selected_only && !crash->selected)
            continue;
        struct phrase room;
        const char *value = value_of(crash, key, name, &room);
        struct map_entry *entry = map_add(&by_value, value ? value : "", value ? strlen(value) + 1 : 0);
        struct slice *slice = entry->value;
        if (!slice) {
            slice = entry->value = *vector_add(&slices) = NEW(struct slice);
            slice->value = value ? entry->key : NULL;
        }
        *vector_add(&slice->crashes) = crash;
        total++;
    }
    vector_sort(&slices, by_size);
    json_t *array = json_array();
    FOR_EACH (slice, &slices) {
        if (json_array_size(array) < most)
            json_array_append_new(array, slice_json(survey, *slice, name, total));
        vector_release(&(*slice)->crashes);
        free(*slice);
    }
    return array;
}
