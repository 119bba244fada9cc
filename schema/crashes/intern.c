#include "schema/crashes/intern.h"

#include "record/json.h"
#include "schema/crashes/columns.h"
#include "schema/internal.h"

#include <inttypes.h>

#define MOST_REMEMBERED_BYTES (24 * MIB)
#define START(name, ...) query_start(store, schema_assets, "crashes/intern.sql:" name, __VA_ARGS__)

/* A key is built in store->key. Interning one thing may intern others, so it is built again to be kept. */

static void key_start(struct store *store, enum key_kind kind)
{
    buffer_truncate(&store->key, 0);
    buffer_append(&store->key, &(char){(char)kind}, 1);
}

/* 0xff is in no UTF-8 text. */
static void key_add_text(struct store *store, const char *text)
{
    buffer_append(&store->key, text ? text : "\xff", text ? strlen(text) + 1 : 1);
}

static void key_add_fields(struct store *store, const struct field *table, const void *owner)
{
    for (; table->name; table++) {
        if (table->type == FIELD_TEXT) {
            key_add_text(store, field_text(table, owner));
            continue;
        }
        const struct maybe *number = field_number(table, owner);
        char bytes[1 + sizeof number->value] = {number->known};
        memcpy(bytes + 1, &number->value, sizeof number->value);
        buffer_append(&store->key, bytes, number->known ? sizeof bytes : 1);
    }
}

static int64_t recall(const struct store *store)
{
    return store->key.overflowed ? 0 : (intptr_t)map_get(&store->numbers, store->key.data, store->key.size);
}

static void remember(struct store *store, int64_t number)
{
    struct map *numbers = &store->numbers;
    if (numbers->keys.bytes + numbers->capacity * sizeof *numbers->entries > MOST_REMEMBERED_BYTES)
        map_release(numbers);
    if (!store->key.overflowed) // NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds only pointers
        map_add(numbers, store->key.data, store->key.size)->value = (void *)(intptr_t)number;
}

int64_t recall_text(struct store *store, enum key_kind kind, const char *text)
{
    key_start(store, kind);
    key_add_text(store, text);
    return recall(store);
}

void remember_text(struct store *store, enum key_kind kind, const char *text, int64_t number)
{
    key_start(store, kind);
    key_add_text(store, text);
    remember(store, number);
}

void forget_numbers(struct store *store)
{
    map_release(&store->numbers);
}

/* FNV-1a. It is in the file, so it must never change. */
static int32_t stored_hash(const char *text, uint64_t seed)
{
    uint32_t hash = 2166136261U ^ (uint32_t)(seed ^ seed >> 32);
    for (; text && *text; text++)
        hash = (hash ^ (uint8_t)*text) * 16777619U;
    return (int32_t)hash;
}

bool intern_name(struct store *store, const char *text, int64_t *number, struct error *error)
{
    *number = text ? recall_text(store, KEY_NAME, text) : 0;
    if (!text || *number)
        return true;
    if (!query_number(START("find_name", text), number, error))
        return false;
    if (!*number && !query_insert(START("add_name", text), number, error))
        return false;
    remember(store, *number);
    return true;
}

/* Finds or adds a part, and remembers it under the current key. */
static bool intern_body(struct store *store, const char *body, int64_t *number, struct error *error)
{
    int32_t hash = stored_hash(body, 0);
    if (!query_number(START("find_part", hash, body), number, error))
        return false;
    if (!*number && !query_insert(START("add_part", hash, body), number, error))
        return false;
    remember(store, *number);
    return true;
}

/* Takes the reference. */
static bool intern_json(struct store *store, json_t *json, int64_t *number, struct error *error)
{
    GUARD(free) char *body = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return body ? intern_body(store, body, number, error) : failure(error, "a record's text is not UTF-8");
}

struct frame_names {
    int64_t module, file, trust, kind;
};

static void bind_frame(struct query *query, const struct frame *frame, const struct frame_names *names)
{
    uint64_t seed = (frame->offset.known ? (uint64_t)frame->offset.value : 0) * 31 + (uint64_t)names->module;
    bind_integer(query, stored_hash(frame->function,
                                    seed + (frame->line.known ? (uint64_t)frame->line.value << 20 : 0)));
    bind_maybe(query, row_reference(names->module));
    bind_maybe(query, frame->offset);
    bind_text(query, frame->function);
    bind_maybe(query, row_reference(names->file));
    bind_maybe(query, frame->line);
    bind_maybe(query, frame->inlined);
    bind_maybe(query, row_reference(names->trust));
    bind_maybe(query, frame->omitted);
    bind_maybe(query, row_reference(names->kind));
    bind_maybe(query, frame->noreturn);
}

static void key_for_frames(struct store *store, enum key_kind kind, const struct frame *frames, size_t count)
{
    key_start(store, kind);
    for (size_t i = 0; i < count; i++)
        key_add_fields(store, FRAME_FIELDS, &frames[i]);
}

static bool intern_frame(struct store *store, const struct frame *frame, int64_t *number, struct error *error)
{
    key_for_frames(store, KEY_FRAME, frame, 1);
    if ((*number = recall(store)))
        return true;
    struct frame_names names;
    if (!intern_name(store, frame->module, &names.module, error) ||
        !intern_name(store, frame->file, &names.file, error) ||
        !intern_name(store, CHOICE_TEXT(TRUST_NAMES, frame->trust), &names.trust, error) ||
        !intern_name(store, CHOICE_TEXT(FRAME_KIND_NAMES, frame->kind), &names.kind, error))
        return false;
    struct query query = START("find_frame");
    bind_frame(&query, frame, &names);
    if (!query_number(query, number, error))
        return false;
    if (!*number) {
        query = START("add_frame");
        bind_frame(&query, frame, &names);
        if (!query_insert(query, number, error))
            return false;
    }
    key_for_frames(store, KEY_FRAME, frame, 1);
    remember(store, *number);
    return true;
}

bool intern_stack(struct store *store, const frame_list *frames, int64_t *number, struct error *error)
{
    key_for_frames(store, KEY_STACK, frames->items, frames->count);
    if ((*number = recall(store)) || !frames->count)
        return true;
    GUARD(buffer_release) struct buffer body = {.limit = GIB};
    FOR_EACH (frame, frames) {
        int64_t frame_number;
        if (!intern_frame(store, frame, &frame_number, error))
            return false;
        buffer_printf(&body, "%c%" PRId64, body.size ? ',' : '[', frame_number);
    }
    buffer_append_text(&body, "]");
    key_for_frames(store, KEY_STACK, frames->items, frames->count);
    return intern_body(store, buffer_text(&body), number, error);
}

bool intern_texts(struct store *store, const text_list *texts, int64_t *number, struct error *error)
{
    key_start(store, KEY_TEXTS);
    FOR_EACH (text, texts)
        key_add_text(store, *text);
    if ((*number = recall(store)) || !texts->count)
        return true;
    json_t *array = json_array();
    FOR_EACH (text, texts)
        json_array_append_new(array, json_string(*text));
    return intern_json(store, array, number, error);
}

bool intern_labels(struct store *store, const struct record *record, int64_t *number, struct error *error)
{
    key_start(store, KEY_LABELS);
    FOR_EACH (label, &record->labels) {
        key_add_text(store, label->key);
        key_add_text(store, label->value);
    }
    if ((*number = recall(store)) || !record->labels.count)
        return true;
    json_t *object = json_object();
    FOR_EACH (label, &record->labels)
        json_object_set_new(object, label->key, json_string(label->value));
    return intern_json(store, object, number, error);
}

static json_t *known_fields(const struct field *table, const void *owner)
{
    json_t *object = fields_to_json(table, owner);
    for (; table->name; table++)
        if (json_is_null(json_object_get(object, table->name)))
            json_object_del(object, table->name);
    return object;
}

bool intern_features(struct store *store, const struct features *features, int64_t *number,
                     struct error *error)
{
    key_start(store, KEY_FEATURES);
    key_add_fields(store, shared_feature_fields(), features);
    return (*number = recall(store)) ||
           intern_json(store, known_fields(shared_feature_fields(), features), number, error);
}

bool intern_list(struct store *store, const struct field *table, const void *items, size_t count, size_t size,
                 int64_t *number, struct error *error)
{
    key_start(store, KEY_LIST);
    key_add_text(store, table->name); /* the first field tells the tables apart */
    for (size_t i = 0; i < count; i++)
        key_add_fields(store, table, (const char *)items + i * size);
    if ((*number = recall(store)) || !count)
        return true;
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, known_fields(table, (const char *)items + i * size));
    return intern_json(store, array, number, error);
}
