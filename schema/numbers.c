#include "schema/numbers.h"

struct query numbers_query(struct store *store, const struct asset *assets, const char *name,
                           const int64_t *values, size_t count)
{
    struct query query = query_start(store, assets, name);
    size_t wanted = (size_t)sqlite3_bind_parameter_count(query.statement);
    for (size_t i = 0; i < count && i < wanted; i++)
        bind_integer(&query, values[i]);
    return query;
}

bool query_run(struct query query, struct error *error)
{
    return query_finish(&query, error);
}

bool query_change(struct query query, bool *changed, struct error *error)
{
    sqlite3 *connection = store_connection(query.store);
    if (!query_finish(&query, error))
        return false;
    *changed |= sqlite3_changes(connection) > 0;
    return true;
}

bool query_number(struct query query, int64_t *number, struct error *error)
{
    return query_finish_integer(&query, number, error);
}

bool query_numbers(struct query query, number_list *numbers, struct error *error)
{
    while (query_next(&query))
        *vector_add(numbers) = column_integer(&query, 0);
    return query_finish(&query, error);
}

bool query_text(struct query query, struct arena *arena, const char **text, struct error *error)
{
    *text = query_next(&query) ? arena_copy(arena, column_text(&query, 0)) : NULL;
    return query_finish(&query, error);
}
