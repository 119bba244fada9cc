#include "schema/crashes/threads.h"

#include "record/json.h"
#include "schema/crashes/columns.h"
#include "schema/crashes/crashes.h"
#include "schema/crashes/intern.h"
#include "schema/internal.h"

#include <inttypes.h>

#define START(name, ...) query_start(store, schema_assets, "crashes/threads.sql:" name, __VA_ARGS__)

static bool write_group(struct store *store, int64_t crash, size_t position, const struct thread_group *group,
                        struct error *error)
{
    int64_t stack;
    if (!intern_stack(store, &group->frames, &stack, error))
        return false;
    GUARD(buffer_release) struct buffer tids = {.limit = GIB};
    FOR_EACH (tid, &group->tids)
        buffer_printf(&tids, "%c%" PRId64, tids.size ? ',' : '[', *tid);
    buffer_append_text(&tids, "]");
    struct query query = START("add", crash, (int64_t)position, row_reference(stack), buffer_text(&tids));
    bind_fields(&query, THREAD_FIELDS, group);
    return query_finish(&query, error);
}

bool threads_write(struct store *store, int64_t crash, const struct record *record, bool replaces,
                   struct error *error)
{
    if (replaces && !query_run(START("remove", crash), error))
        return false;
    for (size_t i = 0; i < record->threads.count; i++)
        if (!write_group(store, crash, i, &record->threads.items[i], error))
            return false;
    return true;
}

static bool load_group(const struct query *query, struct record *record, struct error *error)
{
    struct thread_group *group = vector_add(&record->threads);
    GUARD(json_decref) json_t *tids = json_loads(column_text(query, 1), 0, NULL);
    FOR_EACH_ITEM (tid, tids)
        *vector_add(&group->tids) = json_integer_value(tid);
    if (!group->tids.count)
        return failure(error, "%s: the threads of crash %s are damaged", query->store->path, record->id);
    column_fields(query, 2, THREAD_FIELDS, &record->arena, group);
    return stack_load(query->store, column_integer(query, 0), &record->arena, &group->frames, error);
}

bool threads_load(struct store *store, int64_t crash, struct record *record, struct error *error)
{
    GUARD(query_end) struct query query = START("load", crash);
    while (query_next(&query))
        if (!load_group(&query, record, error))
            return false;
    return query_finish(&query, error);
}
