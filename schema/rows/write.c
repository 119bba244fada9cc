#include "schema/rows/write.h"

#include "base/text.h"

#include <math.h>

const char **row_names(const struct query *query, struct arena *arena)
{
    int count = sqlite3_column_count(query->statement);
    const char **names = arena_allocate(arena, (size_t)count + 1, sizeof *names);
    for (int column = 0; column < count; column++) {
        const char *name = sqlite3_column_name(query->statement, column) ?: "";
        names[column] = utf8_copy(arena, name, strlen(name));
    }
    return names;
}

const char *row_cell_text(const struct query *query, int column, struct arena *arena)
{
    if (sqlite3_column_type(query->statement, column) != SQLITE_BLOB)
        return column_text(query, column);
    size_t size;
    const void *bytes = column_blob(query, column, &size);
    return hex_encode(bytes, size, arena_allocate(arena, 2 * size + 1, 1));
}

json_t *row_cell_json(const struct query *query, int column)
{
    int type = sqlite3_column_type(query->statement, column);
    if (type == SQLITE_INTEGER)
        return json_integer(column_integer(query, column));
    if (type == SQLITE_FLOAT)
        return isfinite(column_real(query, column)) ? json_real(column_real(query, column)) : json_null();
    GUARD(arena_release) struct arena arena = {0};
    const char *text = row_cell_text(query, column, &arena);
    return text ? json_string(text) ?: json_string(utf8_copy(&arena, text, strlen(text))) : json_null();
}

json_t *row_object(const struct query *query, const char *const *names)
{
    GUARD(arena_release) struct arena arena = {0};
    json_t *object = json_object();
    for (int column = 0; names[column]; column++) {
        const char *key = names[column];
        for (int copy = 2; json_object_get(object, key); copy++)
            key = arena_format(&arena, "%s:%d", names[column], copy);
        json_object_set_new(object, key, row_cell_json(query, column));
    }
    return object;
}

json_t *rows_array(struct query query, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(json_decref) json_t *rows = json_array();
    const char **names = row_names(&query, &arena);
    while (query_next(&query))
        json_array_append_new(rows, row_object(&query, names));
    return query_finish(&query, error) ? TAKE(rows) : NULL;
}

void csv_append_text(struct buffer *out, const char *text)
{
    if (!text)
        return;
    const char *first = text + strspn(text, " \n");
    bool is_formula = *first && strchr("=+-@\t\r", *first);
    if (*text && !is_formula && !strpbrk(text, "\",;\t\r\n")) {
        buffer_append_text(out, text);
        return;
    }
    buffer_append_text(out, is_formula ? "\"'" : "\"");
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1)
        buffer_printf(out, "%.*s\"\"", (int)(quote - text), text);
    buffer_printf(out, "%s\"", text);
}

void csv_append_names(struct buffer *out, const char *const *names)
{
    for (; *names; names++) {
        csv_append_text(out, *names);
        buffer_append_text(out, names[1] ? "," : "\n");
    }
}

void csv_append_row(struct buffer *out, const struct query *query)
{
    int count = sqlite3_column_count(query->statement);
    for (int column = 0; column < count && !out->overflowed; column++) {
        GUARD(arena_release) struct arena arena = {0};
        int type = sqlite3_column_type(query->statement, column);
        if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
            buffer_append_text(out, column_text(query, column));
        else
            csv_append_text(out, row_cell_text(query, column, &arena));
        buffer_append_text(out, column + 1 < count ? "," : "\n");
    }
}
