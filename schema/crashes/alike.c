#include "schema/crashes/alike.h"

#include "base/buffer.h"

#include <inttypes.h>

#define SQL(name) "crashes/alike.sql:" name

void alike_list_release(alike_list *sets)
{
    FOR_EACH (set, sets)
        vector_release(&set->crashes);
    vector_release(sets);
}

static void add_crash(alike_list *sets, struct map *places, const struct query *row, int64_t crash)
{
    const char *key = column_text(row, 1);
    struct map_entry *entry = map_add(places, key, strlen(key));
    if (!entry->value) {
        entry->value = arena_allocate(&places->keys, 1, sizeof(size_t));
        *(size_t *)entry->value = sets->count;
        vector_add(sets)->cluster = column_integer(row, 0);
    }
    *vector_add(&sets->items[*(size_t *)entry->value].crashes) = crash;
}

bool alike_sort(struct store *store, const number_list *crashes, bool for_split, alike_list *sets,
                struct error *error)
{
    GUARD(map_release) struct map places = {0};
    FOR_EACH (crash, crashes) {
        struct query query = query_start(store, schema_assets, SQL("describe"), *crash, for_split);
        if (query_next(&query))
            add_crash(sets, &places, &query, *crash);
        if (!query_finish(&query, error))
            return false;
    }
    return true;
}

bool alike_follow(struct store *store, const struct alike_crashes *set, bool for_split, struct error *error)
{
    static const char *const STEPS[] = {SQL("count"),      SQL("drop_empty_days"),   SQL("move"),
                                        SQL("note_moves"), SQL("forget_signatures"), SQL("note_signatures"),
                                        SQL("copy_ties")};
    GUARD(buffer_release) struct buffer list = {.limit = GIB};
    if (set->crashes.count < 3)
        return true;
    for (size_t i = 1; i + 1 < set->crashes.count; i++)
        buffer_printf(&list, "%c%" PRId64, i == 1 ? '[' : ',', set->crashes.items[i]);
    buffer_append_text(&list, "]");
    /* Only a split changes ties. Each statement takes as many of the parameters as it needs. */
    for (size_t i = 0; i < COUNT_OF(STEPS) - !for_split; i++) {
        struct query query = query_start(store, schema_assets, STEPS[i], buffer_text(&list));
        int parameters = sqlite3_bind_parameter_count(query.statement);
        if (parameters > 1)
            bind_integer(&query, set->crashes.items[0]);
        if (parameters > 2)
            bind_integer(&query, set->cluster);
        if (!query_run(query, error))
            return false;
    }
    return true;
}
