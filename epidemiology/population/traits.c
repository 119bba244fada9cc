#include "epidemiology/population/traits.h"

#include "base/text.h"
#include "base/time.h"
#include "record/json.h"

const int64_t AGE_LIMITS[AGE_BANDS] = {DAY, 7 * DAY, 30 * DAY};

static struct buffer *key_of(struct trait_table *table, uint32_t number, const char *text)
{
    table->key.limit = SIZE_MAX / 2;
    buffer_truncate(&table->key, 0);
    buffer_append(&table->key, &number, sizeof number);
    buffer_append_text(&table->key, text);
    return &table->key;
}

static struct dimension *dimension_for(struct trait_table *table, enum dimension_kind kind, const char *name,
                                       const char *scope)
{
    struct buffer *key = key_of(table, kind, name);
    buffer_append(key, "", 1);
    buffer_append_text(key, scope ?: "");
    struct map_entry *entry = map_add(&table->dimensions, key->data, key->size);
    if (entry->value)
        return entry->value;
    struct map_entry *named = map_add(&table->names, name, strlen(name));
    if (!named->value)
        named->value = arena_allocate(&table->arena, 1, sizeof(uint32_t));
    struct dimension *dimension = entry->value = arena_allocate(&table->arena, 1, sizeof *dimension);
    *dimension = (struct dimension){named->key, kind, .name_values = named->value,
                                    .index = (uint32_t)table->dimensions.count - 1};
    return dimension;
}

struct trait *trait_for(struct trait_table *table, enum dimension_kind kind, const char *name,
                        const char *scope, const char *value)
{
    if (!value)
        return NULL;
    struct dimension *dimension = dimension_for(table, kind, name, scope);
    const struct buffer *key = key_of(table, dimension->index, value);
    struct map_entry *entry = map_add(&table->traits, key->data, key->size);
    if (!entry->value) {
        struct trait *trait = entry->value = arena_allocate(&table->arena, 1, sizeof *trait);
        *trait = (struct trait){dimension, entry->key + sizeof dimension->index,
                                .index = (uint32_t)table->traits.count - 1, .ordinal = ++dimension->values};
        ++*dimension->name_values;
    }
    return entry->value;
}

static struct trait_set set_with_room(struct trait_table *table, size_t room)
{
    return (struct trait_set){arena_allocate(&table->arena, room + 1, sizeof(struct trait *))};
}

/* A set holds one value of a dimension. */
static void set_add(struct trait_set *set, struct trait *trait)
{
    FOR_EACH (held, set)
        if (trait && (*held)->dimension == trait->dimension)
            return;
    if (trait)
        set->items[set->count++] = trait;
}

struct trait_set trait_set_with(struct trait_table *table, const struct trait_set *set, struct trait *extra)
{
    struct trait_set wider = set_with_room(table, set->count);
    FOR_EACH (trait, set)
        wider.items[wider.count++] = *trait;
    set_add(&wider, extra);
    return wider;
}

struct trait_set traits_of_labels(struct trait_table *table, const char *json, struct trait *extra)
{
    GUARD(json_decref) json_t *labels = json ? json_loads(json, 0, NULL) : NULL;
    struct trait_set set = set_with_room(table, json_object_size(labels));
    set_add(&set, extra);
    FOR_EACH_KEY (key, value, labels)
        set_add(&set, trait_for(table, DIMENSION_PLACE, key, NULL, json_string_value(value)));
    return set;
}

static bool is_key(const struct map *map, const char *text)
{
    return text && map_get(map, text, strlen(text));
}

struct trait_set traits_of_modules(struct trait_table *table, const char *json, const struct map *programs)
{
    GUARD(json_decref) json_t *modules = json ? json_loads(json, 0, NULL) : NULL;
    struct trait_set set = set_with_room(table, json_array_size(modules));
    FOR_EACH_ITEM (module, modules) {
        const char *name = json_member_text(module, "name");
        const char *build_id = json_member_text(module, "build_id");
        const char *version = json_member_text(module, "version");
        if (!name || (!version && !build_id) || is_key(programs, name) || is_key(programs, build_id))
            continue;
        /* libz.so.1.2.13 and libz.so.1.3 are versions of one module. */
        const char *suffix = strstr(name, ".so.");
        GUARD(free)
        char *stem = must_format("%.*s", (int)(suffix ? (size_t)(suffix - name) : strlen(name)), name);
        GUARD(free) char *value = must_format("%s %s", name, version ? version : build_id);
        set_add(&set, trait_for(table, DIMENSION_MODULE, "module", stem, value));
    }
    return set;
}

void traits_add_age_bands(struct trait_table *table)
{
    static const char *const NAMES[AGE_BANDS] = {"under 1 day", "under 7 days", "under 30 days"};
    for (size_t band = 0; band < AGE_BANDS; band++)
        table->age[band] = trait_for(table, DIMENSION_AGE, "host_age", NULL, NAMES[band]);
}

void trait_table_release(struct trait_table *table)
{
    map_release(&table->dimensions);
    map_release(&table->names);
    map_release(&table->traits);
    buffer_release(&table->key);
    arena_release(&table->arena);
}

size_t values_named(const struct trait_table *table, const char *name)
{
    const uint32_t *values = map_get(&table->names, name, strlen(name));
    return values ? *values : 0;
}

const char *trait_set_value(const struct trait_set *set, const char *name)
{
    FOR_EACH (trait, set)
        if (text_equal((*trait)->dimension->name, name))
            return (*trait)->value;
    return NULL;
}
