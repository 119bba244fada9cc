/* Tables of JSON objects, one a line or in a list. */
#include "schema/rows/reader.h"

#include "base/text.h"
#include "record/json.h"

enum { MOST_DEPTH = 8 };

static bool add_members(struct row_reader *reader, json_t *object, const char *prefix, int depth,
                        struct error *error)
{
    if (depth > MOST_DEPTH)
        return failure(error, "objects are nested more than %d deep", MOST_DEPTH);
    FOR_EACH_KEY (name, value, object) {
        struct arena *arena = &reader->arena;
        const char *key = arena_format(arena, "%s%s", prefix, heading_to_key(arena, name));
        /* Kubernetes keeps whole manifests there. */
        if (text_equal(key, "metadata.annotations"))
            continue;
        if (json_is_object(value) &&
            !add_members(reader, value, arena_format(arena, "%s.", key), depth + 1, error))
            return false;
        char *text = json_scalar_text(arena, value);
        if (text && !reader_add(reader, key, text, error))
            return false;
    }
    return true;
}

static bool read_object(struct row_reader *reader, json_t *object, struct error *error)
{
    if (!json_is_object(object))
        return failure(error, "not a JSON object");
    return add_members(reader, object, "", 0, error) && reader_emit(reader, error);
}

static bool read_value(struct row_reader *reader, json_t *value, struct error *error)
{
    json_t *list = json_is_object(value) ? json_object_get(value, "items") : value, *item;
    size_t index;
    if (!json_is_array(list))
        return read_object(reader, value, error);
    json_array_foreach (list, index, item) {
        reader->row.where = arena_format(&reader->arena, "%s: item %zu", reader->path, index + 1);
        if (!read_object(reader, item, error))
            return false;
    }
    return true;
}

bool read_json_rows(struct row_reader *reader, const char *text, size_t size, struct error *error)
{
    const char *end = text + size, *counted = text;
    for (size_t line = 1; (text += strspn(text, " \t\r\n")) < end;) {
        for (; counted < text; counted++)
            line += *counted == '\n';
        reader->row.where = arena_format(&reader->arena, "%s:%zu", reader->path, line);
        json_error_t problem;
        GUARD(json_decref)
        json_t *value = json_loadb(text, (size_t)(end - text), JSON_DISABLE_EOF_CHECK, &problem);
        if (!value)
            return failure(error, "bad JSON: %s (at line %zu)", problem.text, line + problem.line - 1);
        if (!read_value(reader, value, error))
            return false;
        text += problem.position;
    }
    return true;
}
