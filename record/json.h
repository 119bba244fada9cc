/* The record as JSON: what `analyze --json` and `export` print and `import crashes` reads. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "record/fields.h"
#include "record/json_tree.h"

#include <jansson.h>

DEFINE_GUARD(json_t *, json_decref)

/* As json_array_foreach and json_object_foreach, but they declare their variables. The outer loops only
 * hold declarations, and run once. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
// clang-format off
#define FOR_EACH_ITEM(item, array) \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
        for (json_t *item; (item = json_array_get(array, item##_index)); item##_index++)
#define FOR_EACH_KEY(key, value, object) \
    for (const char *key, *key##_once = ""; key##_once; key##_once = NULL) \
        for (json_t *value UNUSED, *value##_of = (json_t *)(object); value##_of; value##_of = NULL) \
            json_object_foreach (value##_of, key, value)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

/* NULL unless `object` is an object and has such a member that is a string. */
static inline const char *json_member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Appends one object, with every key present and null where unknown. It is ASCII, so that no C1 control or
 * direction override reaches a terminal. */
void record_write_json(const struct record *record, struct buffer *out);
/* The same as a new reference. */
json_t *record_to_json(const struct record *record);
/* Keys may be missing and unknown keys are ignored; a value of the wrong type is refused by its path.
 * The label, tags, signature and symbol are left for the rules. */
struct record *record_from_json(const struct json_node *object, struct error *error);
/* The same, and it must have an id. */
struct record *record_to_store_from_json(const struct json_node *object, struct error *error);
/* A list or an object of jansson's, as a tree to read. NULL for anything else. */
struct json_node *json_tree_of(struct arena *arena, const json_t *value);

/* One part of a record, by its table. */
MUST_CHECK bool fields_from_json(const struct field *table, const struct json_node *object,
                                 struct record *record, void *owner, struct error *error);
