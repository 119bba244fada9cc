#include "schema/crashes/columns.h"

#include "base/buffer.h"
#include "base/text.h"

#define LIST_COLUMNS "problems, register_names, register_values, red_zone, red_zone_values"
enum { MOST_FIELDS = 128 };

static struct field details[MOST_FIELDS], shared_features[MOST_FIELDS];

/* Addresses are random, so a part that held one would be shared by no other crash. */
__attribute__((constructor)) static void choose_fields(void)
{
    static const char *const ELSEWHERE[] = {"id",  "label",     "signature", "symbol",   "time", "host",
                                            "cpu", "cpu_model", "program",   "build_id", NULL};
    size_t own = 0, shared = 0;
    for (const struct field *field = RECORD_FIELDS; field->name && own + 1 < MOST_FIELDS; field++)
        if (!text_among(field->name, ELSEWHERE))
            details[own++] = *field;
    for (const struct field *field = FEATURE_FIELDS; field->name && own + shared + 1 < MOST_FIELDS; field++)
        if (field->type == FIELD_ADDRESS)
            details[own++] =
                (struct field){field->name, field->type, offsetof(struct record, features) + field->offset};
        else
            shared_features[shared++] = *field;
}

const struct field *detail_fields(void)
{
    return details;
}

const struct field *shared_feature_fields(void)
{
    return shared_features;
}

char *crashes_view_sql(void)
{
    GUARD(free) char *start = sql_named(schema_assets, "crashes/view.sql:start");
    GUARD(free) char *end = sql_named(schema_assets, "crashes/view.sql:end");
    struct buffer sql = {.limit = MIB};
    buffer_append_text(&sql, start);
    for (const struct field *field = details; field->name; field++) {
        const char *name = field->name;
        if (field->type == FIELD_ADDRESS)
            buffer_printf(&sql, ",\n       (SELECT iif(%s IS NULL, NULL, printf('0x%%x', %s))", name, name);
        else
            buffer_printf(&sql, ",\n       (SELECT %s", name);
        buffer_printf(&sql, " FROM crash_detail WHERE number = crash.number) AS %s", name);
    }
    for (const struct field *field = shared_features; field->name; field++)
        buffer_printf(&sql,
                      ",\n       (SELECT json_extract(body, '$.%s') FROM part WHERE number = crash.features)"
                      " AS \"%s\"",
                      field->name, field->name);
    buffer_printf(&sql, "\n%s", end);
    return sql.data;
}

static void append_columns(struct buffer *sql)
{
    buffer_append_text(sql, LIST_COLUMNS);
    for (const struct field *field = details; field->name; field++)
        buffer_printf(sql, ", %s", field->name);
}

char *detail_write_sql(void)
{
    struct buffer sql = {.limit = MIB};
    buffer_append_text(&sql, "REPLACE INTO crash_detail (number, ");
    append_columns(&sql);
    buffer_append_text(&sql, ") VALUES (?, ?, ?, ?, ?, ?");
    for (const struct field *field = details; field->name; field++)
        buffer_append_text(&sql, ", ?");
    buffer_append_text(&sql, ")");
    return sql.data;
}

char *detail_read_sql(void)
{
    struct buffer sql = {.limit = MIB};
    buffer_append_text(&sql, "SELECT ");
    append_columns(&sql);
    buffer_append_text(&sql, " FROM crash_detail WHERE number = ?");
    return sql.data;
}

void bind_fields(struct query *query, const struct field *table, const void *owner)
{
    for (; table->name; table++)
        if (table->type == FIELD_TEXT)
            bind_text(query, field_text(table, owner));
        else
            bind_maybe(query, *field_number(table, owner));
}

void column_fields(const struct query *query, int first, const struct field *table, struct arena *arena,
                   void *owner)
{
    for (int column = first; table->name; table++, column++)
        if (table->type == FIELD_TEXT)
            field_set_text(table, owner, arena_copy(arena, column_text(query, column)));
        else
            *field_number(table, owner) = column_maybe(query, column);
}
