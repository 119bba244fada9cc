/* A table in a file, as people export it: CSV with commas, semicolons or tabs, JSON Lines, a JSON array
 * or a Kubernetes list. It copes with a byte order mark (UTF-16 too), any line ending, title rows above the
 * header, comments and blank rows. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "record/facts/spellings.h"

#define ROWS_MOST_BYTES GIB
enum { ROWS_MOST_COLUMNS = 4096, ROWS_MOST_TEXT = 4096 };

struct row_cell {
    /* The heading in lower case, with "_" for each run of spaces. The keys of nested JSON objects are joined
     * with dots ("labels.region"), and JSON arrays are left out. */
    const char *key;
    const char *text; /* valid UTF-8, trimmed, never empty: a blank, null, NULL or N/A cell is left out */
    bool points_may_group; /* semicolons part the cells, as they do where 1.200 is twelve hundred */
};

struct row {
    /* For messages: "hosts.csv:12", or "nodes.json: item 3". */
    const char *where;
    VECTOR(struct row_cell) cells;
};

/* Returning false stops the reading. The row's memory holds only during the call. */
typedef bool row_visitor(const struct row *row, void *context, struct error *error);

/* Visits each row of `path` ("-" is stdin). The header is the first line that has one of `headings`, a
 * NULL-terminated list. Every error, the visitor's too, gets the file and the line put before it. */
MUST_CHECK bool rows_read(const char *path, const char *const *headings, row_visitor *visit, void *context,
                          struct error *error);

/* The cell under the first of `names` that the row has, or NULL. */
const struct row_cell *row_find(const struct row *row, const char *const *names);
/* A cell's number, with a decimal point or comma, and perhaps a currency sign and separators of thousands.
 * One that could be read two ways ("1,234") is refused. */
MUST_CHECK bool cell_number(const struct row_cell *cell, double *value, struct error *error);
