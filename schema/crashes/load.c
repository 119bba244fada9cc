#include "base/cursor.h"
#include "record/json.h"
#include "schema/crashes/columns.h"
#include "schema/crashes/crashes.h"
#include "schema/crashes/threads.h"
#include "schema/internal.h"

#include <endian.h>
#include <inttypes.h>

#define START(name, ...) query_start(store, schema_assets, "crashes/crashes.sql:" name, __VA_ARGS__)
#define MOST_PARSED_BYTES (2 * MIB)
#define MOST_DECODED_BYTES (16 * MIB)

bool crash_find(struct store *store, const char *id, int64_t *number, struct error *error)
{
    return query_number(START("find", id), number, error);
}

bool crash_find_prefix(struct store *store, const char *prefix, int64_t *number, struct error *error)
{
    if (!crash_find(store, prefix, number, error))
        return false;
    if (*number || !*prefix)
        return true;
    struct query query = START("find_prefix", prefix);
    *number = query_next(&query) ? column_integer(&query, 0) : 0;
    bool several = *number && query_next(&query);
    if (query_finish(&query, error))
        return !several || failure(error, "several crashes start with '%s'; give more of the id", prefix);
    *number = 0;
    return false;
}

bool crash_next(struct store *store, int64_t *number, struct error *error)
{
    return query_number(START("next", *number), number, error);
}

bool stack_load(struct store *store, int64_t stack, struct arena *arena, frame_list *frames,
                struct error *error)
{
    struct query query = START("stack", stack);
    while (query_next(&query))
        column_fields(&query, 0, FRAME_FIELDS, arena, vector_add(frames));
    return query_finish(&query, error);
}

void store_forget_parts(struct store *store)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&store->parts, entry));)
        json_decref(entry->value);
    map_release(&store->parts);
    store->part_bytes = 0;
    map_release(&store->lists);
    record_free(TAKE(store->decoded));
}

/* The JSON holds until the next call. It is NULL for part 0, which jansson treats as empty. */
static bool load_part(struct store *store, int64_t number, json_t **json, struct error *error)
{
    *json = map_get(&store->parts, &number, sizeof number);
    if (*json || !number)
        return true;
    if (store->part_bytes > MOST_PARSED_BYTES)
        store_forget_parts(store);
    struct query query = START("part", number);
    if (query_next(&query)) {
        size_t size;
        const char *body = column_blob(&query, 0, &size);
        *json = map_add(&store->parts, &number, sizeof number)->value = json_loadb(body, size, 0, NULL);
        store->part_bytes += size;
    }
    return query_finish(&query, error) &&
           (*json || failure(error, "%s: part %" PRId64 " is damaged", store->path, number));
}

static const char *text_of(struct record *record, const json_t *value)
{
    return arena_copy(&record->arena, json_is_string(value) ? json_string_value(value) : "");
}

static bool load_texts(struct store *store, int64_t part, struct record *record, text_list *texts,
                       struct error *error)
{
    json_t *array;
    if (!load_part(store, part, &array, error))
        return false;
    FOR_EACH_ITEM (item, array)
        *vector_add(texts) = text_of(record, item);
    return true;
}

static bool load_labels(struct store *store, int64_t part, struct record *record, struct error *error)
{
    json_t *object;
    if (!load_part(store, part, &object, error))
        return false;
    FOR_EACH_KEY (key, value, object)
        record_set_label(record, key, text_of(record, value));
    return true;
}

/* The items of a part, as structs. Many crashes share a part, so it is decoded once. */
struct decoded_list {
    size_t count;
    _Alignas(int64_t) char items[];
};

static struct decoded_list *new_list(struct store *store, size_t count, size_t size)
{
    store->decoded = store->decoded ?: record_new();
    struct decoded_list *list = arena_allocate(&store->decoded->arena, 1, sizeof *list + count * size);
    list->count = count;
    return list;
}

static struct decoded_list *decode_stack(struct store *store, int64_t part, struct error *error)
{
    GUARD(vector_release) frame_list frames = {0};
    store->decoded = store->decoded ?: record_new();
    if (!stack_load(store, part, &store->decoded->arena, &frames, error))
        return NULL;
    struct decoded_list *list = new_list(store, frames.count, sizeof *frames.items);
    if (frames.count)
        memcpy(list->items, frames.items, frames.count * sizeof *frames.items);
    return list;
}

/* An object counts as a list of one. */
static struct decoded_list *decode_json(struct store *store, int64_t part, const struct field *table,
                                        size_t size, struct error *error)
{
    json_t *json;
    if (!load_part(store, part, &json, error))
        return NULL;
    struct decoded_list *list = new_list(store, json_is_object(json) ? 1 : json_array_size(json), size);
    for (size_t i = 0; i < list->count; i++)
        if (!fields_from_json(table, json_array_get(json, i) ?: json, store->decoded, list->items + i * size,
                              error))
            return NULL;
    return list;
}

/* The list holds until the next call. */
static const struct decoded_list *load_list(struct store *store, int64_t part, const struct field *table,
                                            size_t size, struct error *error)
{
    const int64_t key[] = {part, (intptr_t)table};
    struct decoded_list *list = map_get(&store->lists, key, sizeof key);
    if (list)
        return list;
    if (store->decoded && store->decoded->arena.bytes > MOST_DECODED_BYTES)
        store_forget_parts(store);
    list = table == FRAME_FIELDS ? decode_stack(store, part, error)
                                 : decode_json(store, part, table, size, error);
    if (list)
        map_add(&store->lists, key, sizeof key)->value = list;
    return list;
}

static void copy_item(const struct field *table, void *to, const void *from, size_t size, struct arena *arena)
{
    memcpy(to, from, size);
    for (; table->name; table++)
        if (table->type == FIELD_TEXT && !table->names)
            field_set_text(table, to, arena_copy(arena, field_text(table, from)));
}

/* Appends a part's items to one of the record's vectors, and says whether all went well. */
#define LOAD_LIST(store, part, table, record, vector, error)                                          \
    ({                                                                                                \
        size_t size_ = sizeof *(vector)->items;                                                       \
        const struct decoded_list *list_ = load_list(store, part, table, size_, error);               \
        for (size_t i_ = 0; list_ && i_ < list_->count; i_++)                                         \
            copy_item(table, vector_add(vector), list_->items + i_ * size_, size_, &(record)->arena); \
        list_ != NULL;                                                                                \
    })

static bool load_features(struct store *store, int64_t part, struct record *record, struct error *error)
{
    const struct decoded_list *list = load_list(store, part, FEATURE_FIELDS, sizeof record->features, error);
    if (list && list->count)
        copy_item(FEATURE_FIELDS, &record->features, list->items, sizeof record->features, &record->arena);
    return list;
}

/* Registers and the red zone have a part in one column, and their values in the next. */
static struct cursor values_beside(const struct query *query, int column)
{
    size_t size;
    const void *bytes = column_blob(query, column + 1, &size);
    return cursor_over(bytes, size);
}

static bool load_registers(const struct query *query, int column, struct record *record, struct error *error)
{
    json_t *array;
    struct cursor values = values_beside(query, column);
    if (!load_part(query->store, column_integer(query, column), &array, error))
        return false;
    FOR_EACH_ITEM (item, array)
        *vector_add(&record->registers) =
            (struct named_word){text_of(record, item), be64toh(cursor_integer(&values, 8))};
    return true;
}

static bool load_red_zone(const struct query *query, int column, struct record *record, struct error *error)
{
    struct cursor values = values_beside(query, column);
    int64_t part = column_integer(query, column);
    if (!LOAD_LIST(query->store, part, RED_ZONE_FIELDS, record, &record->red_zone, error))
        return false;
    FOR_EACH (word, &record->red_zone)
        word->value.value = (int64_t)be64toh(cursor_integer(&values, 8));
    return true;
}

static bool load_detail(struct store *store, int64_t number, struct record *record, struct error *error)
{
    if (!store->detail_read)
        store->detail_read = detail_read_sql();
    GUARD(query_end) struct query query = query_start_sql(store, store->detail_read);
    bind_integer(&query, number);
    if (!query_next(&query))
        return query_finish(&query, error);
    column_fields(&query, 5, detail_fields(), &record->arena, record);
    return load_texts(store, column_integer(&query, 0), record, &record->problems, error) &&
           load_registers(&query, 1, record, error) && load_red_zone(&query, 3, record, error);
}

static bool load_crash(struct store *store, int64_t number, struct record *record, struct error *error)
{
    GUARD(query_end) struct query query = START("load", number);
    if (!query_next(&query))
        return query_finish(&query, error) && failure(error, "%s: no crash %" PRId64, store->path, number);
    const char **texts[] = {&record->id,   &record->label,     &record->signature, &record->symbol,
                            &record->host, &record->cpu_model, &record->program,   &record->build_id};
    int column = 5;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_copy(&record->arena, column_text(&query, column++));
    record->time = column_maybe(&query, column++);
    record->cpu = column_maybe(&query, column);
    return LOAD_LIST(store, column_integer(&query, 0), FRAME_FIELDS, record, &record->frames, error) &&
           load_texts(store, column_integer(&query, 1), record, &record->tags, error) &&
           load_labels(store, column_integer(&query, 2), record, error) &&
           LOAD_LIST(store, column_integer(&query, 3), MODULE_FIELDS, record, &record->modules, error) &&
           load_features(store, column_integer(&query, 4), record, error) &&
           load_detail(store, number, record, error) && threads_load(store, number, record, error);
}

struct record *crash_load(struct store *store, int64_t number, struct error *error)
{
    GUARD(record_free) struct record *record = record_new();
    return load_crash(store, number, record, error) ? TAKE(record) : NULL;
}
