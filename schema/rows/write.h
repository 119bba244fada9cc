/* The current row of any query, as JSON or as CSV. A blob is given in hex. */
#pragma once

#include "base/buffer.h"
#include "record/json.h"
#include "schema/query.h"

/* The columns' names as valid UTF-8, ended by NULL. */
const char **row_names(const struct query *query, struct arena *arena);
/* NULL for NULL. It holds until the next step. */
const char *row_cell_text(const struct query *query, int column, struct arena *arena);
json_t *row_cell_json(const struct query *query, int column);
/* A name that repeats gets ":2", ":3" and so on. */
json_t *row_object(const struct query *query, const char *const *names);
/* An array of every remaining row's object. It finishes the query; NULL on failure. */
json_t *rows_array(struct query query, struct error *error);

/* Appends one field, quoted if need be; nothing for NULL. Text that a spreadsheet would run as a formula gets
 * an apostrophe before it. */
void csv_append_text(struct buffer *out, const char *text);
/* Each appends one line. */
void csv_append_names(struct buffer *out, const char *const *names);
void csv_append_row(struct buffer *out, const struct query *query);
