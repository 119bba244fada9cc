#include "base/cursor.h"
#include "schema/crashes/columns.h"
#include "schema/crashes/crashes.h"
#include "schema/crashes/decoded.h"
#include "schema/crashes/threads.h"
#include "schema/internal.h"

#include <endian.h>
#include <inttypes.h>

#define START(name, ...) query_start(store, schema_assets, "crashes/crashes.sql:" name, __VA_ARGS__)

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
    decoded_refresh(store);
    return decoded_stack(store, stack, arena, frames, error);
}

static const char *text_of(struct record *record, const struct json_node *value)
{
    return arena_copy(&record->arena, node_text(value) ?: "");
}

static bool load_texts(struct store *store, int64_t part, struct record *record, text_list *texts,
                       struct error *error)
{
    const struct json_node *list;
    if (!decoded_part(store, part, &list, error))
        return false;
    FOR_EACH_NODE (item, list)
        *vector_add(texts) = text_of(record, item);
    return true;
}

static bool load_features(struct store *store, int64_t part, struct record *record, struct error *error)
{
    const struct decoded_list *list =
        decoded_list(store, part, FEATURE_FIELDS, sizeof record->features, error);
    if (list && list->count)
        decoded_copy(FEATURE_FIELDS, &record->features, list->items, sizeof record->features, &record->arena);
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
    const struct json_node *names;
    struct cursor values = values_beside(query, column);
    if (!decoded_part(query->store, column_integer(query, column), &names, error))
        return false;
    FOR_EACH_NODE (item, names)
        *vector_add(&record->registers) =
            (struct named_word){text_of(record, item), be64toh(cursor_integer(&values, 8))};
    return true;
}

static bool load_red_zone(const struct query *query, int column, struct record *record, struct error *error)
{
    struct cursor values = values_beside(query, column);
    int64_t part = column_integer(query, column);
    if (!DECODED_APPEND(query->store, part, RED_ZONE_FIELDS, record, &record->red_zone, error))
        return false;
    FOR_EACH (word, &record->red_zone)
        word->value.value = (int64_t)be64toh(cursor_integer(&values, 8));
    return true;
}

static bool load_detail(struct store *store, int64_t number, bool is_whole, struct record *record,
                        struct error *error)
{
    if (!store->detail_read)
        store->detail_read = detail_read_sql();
    GUARD(query_end) struct query query = query_start_sql(store, store->detail_read);
    bind_integer(&query, number);
    if (!query_next(&query))
        return query_finish(&query, error);
    column_fields(&query, 5, detail_fields(), &record->arena, record);
    if (!is_whole)
        return true;
    return load_texts(store, column_integer(&query, 0), record, &record->problems, error) &&
           load_registers(&query, 1, record, error) && load_red_zone(&query, 3, record, error);
}

static bool load_crash(struct store *store, int64_t number, bool is_whole, struct record *record,
                       struct error *error)
{
    GUARD(query_end) struct query query = START("load", number);
    if (!query_next(&query))
        return query_finish(&query, error) && failure(error, "%s: no crash %" PRId64, store->path, number);
    decoded_refresh(store);
    const char **texts[] = {&record->id, &record->signature, &record->symbol};
    const char **names[] = {&record->label, &record->host, &record->cpu_model, &record->program,
                            &record->build_id};
    int column = 5;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_copy(&record->arena, column_text(&query, column++));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!decoded_name(store, column_integer(&query, column++), &record->arena, names[i], error))
            return false;
    record->time = column_maybe(&query, column++);
    record->cpu = column_maybe(&query, column);
    return decoded_stack(store, column_integer(&query, 0), &record->arena, &record->frames, error) &&
           load_texts(store, column_integer(&query, 1), record, &record->tags, error) &&
           decoded_labels(store, column_integer(&query, 2), record, error) &&
           DECODED_APPEND(store, column_integer(&query, 3), MODULE_FIELDS, record, &record->modules, error) &&
           load_features(store, column_integer(&query, 4), record, error) &&
           load_detail(store, number, is_whole, record, error) && threads_load(store, number, record, error);
}

struct record *crash_load(struct store *store, int64_t number, struct error *error)
{
    GUARD(record_free) struct record *record = record_new();
    return load_crash(store, number, true, record, error) ? TAKE(record) : NULL;
}

struct record *crash_load_for_rules(struct store *store, int64_t number, struct error *error)
{
    GUARD(record_free) struct record *record = record_new();
    return load_crash(store, number, false, record, error) ? TAKE(record) : NULL;
}
