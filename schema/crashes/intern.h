/* Storing once what crashes repeat: names, frames and parts. Each function gives the number of the row, old
 * or new, and 0 for NULL or an empty list. Numbers are remembered, within a bound, so that a familiar crash
 * costs no lookups. */
#pragma once

#include "schema/query.h"

MUST_CHECK bool intern_name(struct store *store, const char *text, int64_t *number, struct error *error);
MUST_CHECK bool intern_stack(struct store *store, const frame_list *frames, int64_t *number,
                             struct error *error);
MUST_CHECK bool intern_texts(struct store *store, const text_list *texts, int64_t *number,
                             struct error *error);
MUST_CHECK bool intern_labels(struct store *store, const struct record *record, int64_t *number,
                              struct error *error);
MUST_CHECK bool intern_features(struct store *store, const struct features *features, int64_t *number,
                                struct error *error);
/* `count` structs of `size` bytes that `table` describes. */
MUST_CHECK bool intern_list(struct store *store, const struct field *table, const void *items, size_t count,
                            size_t size, int64_t *number, struct error *error);

/* The memory itself. It gives 0 for what it does not hold. */
enum key_kind {
    KEY_NAME,
    KEY_CLUSTER,
    KEY_FRAME,
    KEY_STACK,
    KEY_TEXTS,
    KEY_LABELS,
    KEY_FEATURES,
    KEY_LIST,
    KEY_UNGROUPED,
    KEY_MERGED,
    KEY_RELEASE,
    KEY_EARLIEST_OF_BUILD,
    KEY_EARLIEST_OF_MODULES,
    KEY_EARLIEST_OF_RELEASE
};
int64_t recall_text(struct store *store, enum key_kind kind, const char *text);
void remember_text(struct store *store, enum key_kind kind, const char *text, int64_t number);
int64_t recall_row(struct store *store, enum key_kind kind, int64_t row);
void remember_row(struct store *store, enum key_kind kind, int64_t row, int64_t number);
void forget_numbers(struct store *store);
