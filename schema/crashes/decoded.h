/* Reading what crashes share: names, frames and parts. It is the reverse of intern.h. Each row is decoded
 * once and remembered, within a bound. The number 0 gives NULL or an empty list. */
#pragma once

#include "record/json_tree.h"
#include "schema/query.h"

/* Forgets everything if it is too much, or if the file has changed, since the numbers of deleted rows are
 * used again. Call it once the query that gives the numbers has begun. What the other functions point to
 * holds until then. */
void decoded_refresh(struct store *store);

/* These copy the text into the arena or the record. */
MUST_CHECK bool decoded_name(struct store *store, int64_t name, struct arena *arena, const char **text,
                             struct error *error);
MUST_CHECK bool decoded_stack(struct store *store, int64_t part, struct arena *arena, frame_list *frames,
                              struct error *error);
MUST_CHECK bool decoded_labels(struct store *store, int64_t part, struct record *record, struct error *error);

MUST_CHECK bool decoded_part(struct store *store, int64_t part, const struct json_node **json,
                             struct error *error);

/* The items of a part, as structs of `size` bytes that `table` describes. An object is a list of one. */
struct decoded_list {
    size_t count;
    _Alignas(int64_t) char items[];
};
const struct decoded_list *decoded_list(struct store *store, int64_t part, const struct field *table,
                                        size_t size, struct error *error);
/* Copies one item, with its text in the arena. */
void decoded_copy(const struct field *table, void *to, const void *from, size_t size, struct arena *arena);

/* Appends a part's items to one of the record's vectors, and says whether all went well. */
#define DECODED_APPEND(store, part, table, record, vector, error)                                        \
    ({                                                                                                   \
        size_t size_ = sizeof *(vector)->items;                                                          \
        const struct decoded_list *list_ = decoded_list(store, part, table, size_, error);               \
        for (size_t i_ = 0; list_ && i_ < list_->count; i_++)                                            \
            decoded_copy(table, vector_add(vector), list_->items + i_ * size_, size_, &(record)->arena); \
        list_ != NULL;                                                                                   \
    })
