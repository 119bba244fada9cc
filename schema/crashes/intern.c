#include "schema/crashes/intern.h"

#include "record/json_text.h"
#include "schema/crashes/columns.h"
#include "schema/internal.h"

#define MOST_REMEMBERED_BYTES (24 * MIB)
#define MOST_REMEMBERED_IN_BULK (48 * MIB)
#define START(name, ...) query_start(store, schema_assets, "crashes/intern.sql:" name, __VA_ARGS__)

/* A key is built in store->key. Interning one thing may intern others, so it is built again to be kept. */

static void key_start(struct store *store, enum key_kind kind)
{
    buffer_truncate(&store->key, 0);
    buffer_append(&store->key, &(char){(char)kind}, 1);
}

/* 0xff is in no UTF-8 text. */
static inline void key_add_text(struct store *store, const char *text)
{
    if (text)
        buffer_append(&store->key, text, strlen(text) + 1);
    else
        buffer_append(&store->key, "\xff", 1);
}

/* Each known field is its place in the table and its value. Most are unknown, and add nothing. */
static void key_add_fields(struct store *store, const struct field *table, const void *owner)
{
    for (uint8_t place = 0; table->name; table++, place++) {
        const char *text = table->type == FIELD_TEXT ? field_text(table, owner) : NULL;
        if (table->type == FIELD_TEXT ? !text : !field_number(table, owner)->known)
            continue;
        buffer_append(&store->key, &place, 1);
        if (text)
            key_add_text(store, text);
        else
            buffer_append(&store->key, &field_number(table, owner)->value, sizeof(int64_t));
    }
    key_add_text(store, NULL);
}

static int64_t recall(const struct store *store)
{
    return store->key.overflowed ? 0 : (intptr_t)map_get(&store->numbers, store->key.data, store->key.size);
}

static void remember(struct store *store, int64_t number)
{
    struct map *numbers = &store->numbers;
    size_t most = store->bulk_age ? MOST_REMEMBERED_IN_BULK : MOST_REMEMBERED_BYTES;
    if (numbers->keys.bytes + numbers->capacity * sizeof *numbers->entries > most)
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

static void key_for_row(struct store *store, enum key_kind kind, int64_t row)
{
    key_start(store, kind);
    buffer_append(&store->key, &row, sizeof row);
}

int64_t recall_row(struct store *store, enum key_kind kind, int64_t row)
{
    key_for_row(store, kind, row);
    return recall(store);
}

void remember_row(struct store *store, enum key_kind kind, int64_t row, int64_t number)
{
    key_for_row(store, kind, row);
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

/* Sets `added` if it adds a row, and otherwise leaves it as it is. A name that is not remembered is more
 * often new than old, so adding it is tried first. */
static bool intern_name_noting(struct store *store, const char *text, int64_t *number, bool *added,
                               struct error *error)
{
    bool is_new = false;
    *number = text ? recall_text(store, KEY_NAME, text) : 0;
    if (!text || *number)
        return true;
    if (!query_change(START("add_name", text), &is_new, error))
        return false;
    if (is_new)
        *number = sqlite3_last_insert_rowid(store->db);
    else if (!query_number(START("find_name", text), number, error))
        return false;
    *added |= is_new;
    remember(store, *number);
    return true;
}

bool intern_name(struct store *store, const char *text, int64_t *number, struct error *error)
{
    return intern_name_noting(store, text, number, &(bool){false}, error);
}

/* Finds or adds a part, and remembers it under the current key. It is not looked for if it `is_new`. */
static bool intern_body(struct store *store, const struct buffer *body, bool is_new, int64_t *number,
                        struct error *error)
{
    const char *text = buffer_text(body);
    int32_t hash = stored_hash(text, 0);
    *number = 0;
    if (!is_new && !query_number(START("find_part", hash, text), number, error))
        return false;
    if (!*number && !query_insert(START("add_part", hash, text), number, error))
        return false;
    remember(store, *number);
    return true;
}

struct frame_names {
    int64_t module, file, trust, kind;
};

static struct query about_frame(struct query query, const struct frame *frame,
                                const struct frame_names *names)
{
    uint64_t seed = (frame->offset.known ? (uint64_t)frame->offset.value : 0) * 31 + (uint64_t)names->module;
    bind_integer(&query, stored_hash(frame->function,
                                     seed + (frame->line.known ? (uint64_t)frame->line.value << 20 : 0)));
    bind_maybe(&query, row_reference(names->module));
    bind_maybe(&query, frame->offset);
    bind_text(&query, frame->function);
    bind_maybe(&query, row_reference(names->file));
    bind_maybe(&query, frame->line);
    bind_maybe(&query, frame->inlined);
    bind_maybe(&query, row_reference(names->trust));
    bind_maybe(&query, frame->omitted);
    bind_maybe(&query, row_reference(names->kind));
    bind_maybe(&query, frame->noreturn);
    return query;
}

static void key_for_frame(struct store *store, const struct frame *frame)
{
    key_start(store, KEY_FRAME);
    key_add_fields(store, FRAME_FIELDS, frame);
}

/* Sets `added` if it adds a row, and otherwise leaves it as it is. */
static bool intern_frame(struct store *store, const struct frame *frame, int64_t *number, bool *added,
                         struct error *error)
{
    key_for_frame(store, frame);
    if ((*number = recall(store)))
        return true;
    struct frame_names names;
    bool has_new_file = false;
    if (!intern_name(store, frame->module, &names.module, error) ||
        !intern_name_noting(store, frame->file, &names.file, &has_new_file, error) ||
        !intern_name(store, CHOICE_TEXT(TRUST_NAMES, frame->trust), &names.trust, error) ||
        !intern_name(store, CHOICE_TEXT(FRAME_KIND_NAMES, frame->kind), &names.kind, error))
        return false;
    if (!has_new_file && !query_number(about_frame(START("find_frame"), frame, &names), number, error))
        return false;
    if (!*number) {
        if (!query_insert(about_frame(START("add_frame"), frame, &names), number, error))
            return false;
        *added = true;
    }
    key_for_frame(store, frame);
    remember(store, *number);
    return true;
}

/* A stack is remembered by its frames' numbers, which take a tenth of the room of their text. */
bool intern_stack(struct store *store, const frame_list *frames, int64_t *number, struct error *error)
{
    *number = 0;
    if (!frames->count)
        return true;
    GUARD(buffer_release) struct buffer body = {.limit = GIB};
    bool has_new_frame = false;
    json_text_raw(&body, "[");
    FOR_EACH (frame, frames) {
        int64_t frame_number;
        if (!intern_frame(store, frame, &frame_number, &has_new_frame, error))
            return false;
        json_text_integer(&body, frame_number);
    }
    buffer_append_text(&body, "]");
    *number = recall_text(store, KEY_STACK, buffer_text(&body));
    return *number || intern_body(store, &body, has_new_frame, number, error);
}

bool intern_texts(struct store *store, const text_list *texts, int64_t *number, struct error *error)
{
    key_start(store, KEY_TEXTS);
    FOR_EACH (text, texts)
        key_add_text(store, *text);
    if ((*number = recall(store)) || !texts->count)
        return true;
    GUARD(buffer_release) struct buffer body = {.limit = GIB};
    json_text_raw(&body, "[");
    FOR_EACH (text, texts)
        json_text_stored_string(&body, *text);
    buffer_append_text(&body, "]");
    return intern_body(store, &body, false, number, error);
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
    GUARD(buffer_release) struct buffer body = {.limit = GIB};
    json_text_raw(&body, "{");
    FOR_EACH (label, &record->labels) {
        json_text_stored_string(&body, label->key);
        buffer_append_text(&body, ":");
        json_text_stored_string(&body, label->value);
    }
    buffer_append_text(&body, "}");
    return intern_body(store, &body, false, number, error);
}

bool intern_features(struct store *store, const struct features *features, int64_t *number,
                     struct error *error)
{
    key_start(store, KEY_FEATURES);
    key_add_fields(store, shared_feature_fields(), features);
    if ((*number = recall(store)))
        return true;
    GUARD(buffer_release) struct buffer body = {.limit = GIB};
    json_text_stored_object(&body, shared_feature_fields(), features);
    return intern_body(store, &body, false, number, error);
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
    GUARD(buffer_release) struct buffer body = {.limit = GIB};
    json_text_raw(&body, "[");
    for (size_t i = 0; i < count; i++)
        json_text_stored_object(&body, table, (const char *)items + i * size);
    buffer_append_text(&body, "]");
    return intern_body(store, &body, false, number, error);
}
