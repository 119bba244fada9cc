#include "base/cursor.h"
#include "record/json.h"
#include "schema/crashes/columns.h"
#include "schema/crashes/crashes.h"
#include "schema/crashes/threads.h"
#include "schema/internal.h"

#include <endian.h>
#include <inttypes.h>

#define START(name) query_start(store, schema_assets, "crashes/crashes.sql:" name)
#define MOST_PARSED_BYTES (2 * MIB)

bool crash_find(struct store *store, const char *id, int64_t *number, struct error *error)
{
    struct query query = START("find");
    bind_text(&query, id);
    return query_finish_integer(&query, number, error);
}

bool crash_find_prefix(struct store *store, const char *prefix, int64_t *number, struct error *error)
{
    if (!crash_find(store, prefix, number, error))
        return false;
    if (*number || !*prefix)
        return true;
    struct query query = START("find_prefix");
    bind_text(&query, prefix);
    *number = query_next(&query) ? column_integer(&query, 0) : 0;
    bool several = *number && query_next(&query);
    if (query_finish(&query, error))
        return !several || failure(error, "several crashes start with '%s'; give more of the id", prefix);
    *number = 0;
    return false;
}

bool crash_next(struct store *store, int64_t *number, struct error *error)
{
    struct query query = START("next");
    bind_integer(&query, *number);
    return query_finish_integer(&query, number, error);
}

bool stack_load(struct store *store, int64_t stack, struct arena *arena, frame_list *frames,
                struct error *error)
{
    struct query query = START("stack");
    bind_integer(&query, stack);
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
}

/* The JSON holds until the next call. It is NULL for part 0, which jansson treats as empty. */
static bool load_part(struct store *store, int64_t number, json_t **json, struct error *error)
{
    *json = map_get(&store->parts, &number, sizeof number);
    if (*json || !number)
        return true;
    if (store->part_bytes > MOST_PARSED_BYTES)
        store_forget_parts(store);
    struct query query = START("part");
    bind_integer(&query, number);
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
    json_t *array, *item;
    size_t index;
    if (!load_part(store, part, &array, error))
        return false;
    json_array_foreach (array, index, item)
        *vector_add(texts) = text_of(record, item);
    return true;
}

static bool load_labels(struct store *store, int64_t part, struct record *record, struct error *error)
{
    json_t *object, *value;
    const char *key;
    if (!load_part(store, part, &object, error))
        return false;
    json_object_foreach (object, key, value)
        record_set_label(record, key, text_of(record, value));
    return true;
}

static bool load_modules(struct store *store, int64_t part, struct record *record, struct error *error)
{
    json_t *array, *item;
    size_t index;
    if (!load_part(store, part, &array, error))
        return false;
    json_array_foreach (array, index, item)
        if (!fields_from_json(MODULE_FIELDS, item, record, vector_add(&record->modules), error))
            return false;
    return true;
}

static bool load_features(struct store *store, int64_t part, struct record *record, struct error *error)
{
    json_t *object;
    return load_part(store, part, &object, error) &&
           (!object || fields_from_json(FEATURE_FIELDS, object, record, &record->features, error));
}

/* A part in one column, and its values in the next. */
static bool load_words(const struct query *query, int column, json_t **array, struct cursor *values,
                       struct error *error)
{
    size_t size;
    const void *bytes = column_blob(query, column + 1, &size);
    *values = cursor_over(bytes, size);
    return load_part(query->store, column_integer(query, column), array, error);
}

static bool load_registers(const struct query *query, int column, struct record *record, struct error *error)
{
    json_t *array, *item;
    struct cursor values;
    size_t index;
    if (!load_words(query, column, &array, &values, error))
        return false;
    json_array_foreach (array, index, item)
        *vector_add(&record->registers) =
            (struct named_word){text_of(record, item), be64toh(cursor_integer(&values, 8))};
    return true;
}

static bool load_red_zone(const struct query *query, int column, struct record *record, struct error *error)
{
    json_t *array, *item;
    struct cursor values;
    size_t index;
    if (!load_words(query, column, &array, &values, error))
        return false;
    json_array_foreach (array, index, item) {
        struct red_zone_word *word = vector_add(&record->red_zone);
        if (!fields_from_json(RED_ZONE_FIELDS, item, record, word, error))
            return false;
        word->value.value = (int64_t)be64toh(cursor_integer(&values, 8));
    }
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
    GUARD(query_end) struct query query = START("load");
    bind_integer(&query, number);
    if (!query_next(&query))
        return query_finish(&query, error) && failure(error, "%s: no crash %" PRId64, store->path, number);
    const char **texts[] = {&record->id,   &record->label,     &record->signature, &record->symbol,
                            &record->host, &record->cpu_model, &record->program,   &record->build_id};
    int column = 5;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_copy(&record->arena, column_text(&query, column++));
    record->time = column_maybe(&query, column++);
    record->cpu = column_maybe(&query, column);
    return stack_load(store, column_integer(&query, 0), &record->arena, &record->frames, error) &&
           load_texts(store, column_integer(&query, 1), record, &record->tags, error) &&
           load_labels(store, column_integer(&query, 2), record, error) &&
           load_modules(store, column_integer(&query, 3), record, error) &&
           load_features(store, column_integer(&query, 4), record, error) &&
           load_detail(store, number, record, error) && threads_load(store, number, record, error);
}

struct record *crash_load(struct store *store, int64_t number, struct error *error)
{
    GUARD(record_free) struct record *record = record_new();
    return load_crash(store, number, record, error) ? TAKE(record) : NULL;
}
