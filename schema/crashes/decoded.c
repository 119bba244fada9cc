#include "schema/crashes/decoded.h"

#include "record/json.h"
#include "schema/crashes/columns.h"
#include "schema/internal.h"

#include <inttypes.h>

#define START(name, ...) query_start(store, schema_assets, "crashes/decoded.sql:" name, __VA_ARGS__)
#define MOST_BYTES (16 * MIB)

/* Each map is by a row's number, and its values are in the arena of `memory`. */
struct decoded {
    struct map names, frames, parts;
    struct map lists; /* also by the table of fields */
    struct record memory;
    unsigned data_version;
};

void store_forget_parts(struct store *store)
{
    GUARD(free) struct decoded *decoded = TAKE(store->decoded);
    if (!decoded)
        return;
    map_release(&decoded->names);
    map_release(&decoded->frames);
    map_release(&decoded->parts);
    map_release(&decoded->lists);
    arena_release(&decoded->memory.arena);
}

void decoded_refresh(struct store *store)
{
    struct decoded *decoded = store->decoded;
    unsigned version = 0;
    sqlite3_file_control(store->db, NULL, SQLITE_FCNTL_DATA_VERSION, &version);
    if (decoded && decoded->data_version == version && decoded->memory.arena.bytes <= MOST_BYTES)
        return;
    store_forget_parts(store);
    store->decoded = NEW(struct decoded);
    store->decoded->data_version = version;
}

bool decoded_name(struct store *store, int64_t name, struct arena *arena, const char **text,
                  struct error *error)
{
    struct decoded *decoded = store->decoded;
    const char *shared = map_get(&decoded->names, &name, sizeof name);
    if (name && !shared) {
        if (!query_text(START("name", name), &decoded->memory.arena, &shared, error))
            return false;
        map_add(&decoded->names, &name, sizeof name)->value = (char *)shared;
    }
    *text = arena_copy(arena, shared);
    return true;
}

bool decoded_part(struct store *store, int64_t part, const struct json_node **json, struct error *error)
{
    struct decoded *decoded = store->decoded;
    *json = map_get(&decoded->parts, &part, sizeof part);
    if (*json || !part)
        return true;
    struct query query = START("part", part);
    if (query_next(&query)) {
        size_t size;
        const char *body = column_blob(&query, 0, &size);
        struct json_node *tree = json_tree_parse(&decoded->memory.arena, body ?: "", size, NULL);
        *json = map_add(&decoded->parts, &part, sizeof part)->value = tree;
    }
    return query_finish(&query, error) &&
           (*json || failure(error, "%s: part %" PRId64 " is damaged", store->path, part));
}

bool decoded_labels(struct store *store, int64_t part, struct record *record, struct error *error)
{
    const struct json_node *object;
    if (!decoded_part(store, part, &object, error))
        return false;
    FOR_EACH_NODE (label, object)
        if (label->key)
            record_set_label(record, label->key, node_text(label) ?: "");
    return true;
}

const struct decoded_list *decoded_list(struct store *store, int64_t part, const struct field *table,
                                        size_t size, struct error *error)
{
    struct decoded *decoded = store->decoded;
    const int64_t key[] = {part, (intptr_t)table};
    struct decoded_list *list = map_get(&decoded->lists, key, sizeof key);
    const struct json_node *json;
    if (list || !decoded_part(store, part, &json, error))
        return list;
    bool is_list = node_is(json, NODE_LIST);
    list = arena_allocate(&decoded->memory.arena, 1, sizeof *list + (is_list ? json->size : 1) * size);
    for (const struct json_node *item = is_list ? json->first : json; item; item = item->next)
        if (!fields_from_json(table, item, &decoded->memory, list->items + list->count++ * size, error))
            return NULL;
    return map_add(&decoded->lists, key, sizeof key)->value = list;
}

void decoded_copy(const struct field *table, void *to, const void *from, size_t size, struct arena *arena)
{
    memcpy(to, from, size);
    for (; table->name; table++)
        if (table->type == FIELD_TEXT && *field_text_member(table, from))
            *field_text_member(table, to) = arena_copy(arena, *field_text_member(table, from));
}

static const struct frame *decoded_frame(struct store *store, int64_t number, struct error *error)
{
    struct decoded *decoded = store->decoded;
    struct frame *frame = map_get(&decoded->frames, &number, sizeof number);
    if (frame)
        return frame;
    frame = arena_allocate(&decoded->memory.arena, 1, sizeof *frame);
    struct query query = START("frame", number);
    if (query_next(&query))
        column_fields(&query, 0, FRAME_FIELDS, &decoded->memory.arena, frame);
    if (!query_finish(&query, error))
        return NULL;
    return map_add(&decoded->frames, &number, sizeof number)->value = frame;
}

bool decoded_stack(struct store *store, int64_t part, struct arena *arena, frame_list *frames,
                   struct error *error)
{
    const struct json_node *numbers;
    if (!decoded_part(store, part, &numbers, error))
        return false;
    FOR_EACH_NODE (number, numbers) {
        const struct frame *frame = decoded_frame(store, number->integer, error);
        if (!frame)
            return false;
        decoded_copy(FRAME_FIELDS, vector_add(frames), frame, sizeof *frame, arena);
    }
    return true;
}
