/* Rows on stdout, as a table, as CSV or as JSON. */
#pragma once

#include "record/json.h"
#include "schema/query.h"

enum row_format { ROWS_AS_TABLE, ROWS_AS_CSV, ROWS_AS_JSON };

/* Runs the query to its end. A blob is printed in hex. */
MUST_CHECK bool print_query(struct query *query, enum row_format format, struct error *error);

/* A column over JSON objects. A table has its heading. CSV has its key, and the member's own value where that
 * is text or a number. */
struct output_column {
    const char *heading, *key;
    /* The cell, or NULL for unknown. Without this function it is the member as it is. */
    const char *(*text)(struct arena *arena, const json_t *row, const char *key);
    bool optional; /* left out unless the first row has the key */
};

/* Prints rows as they come, and keeps none. `columns` ends with a NULL heading. JSON has each row whole. */
struct row_printer *row_printer_new(const struct output_column *columns, enum row_format format);
void row_printer_add(struct row_printer *printer, json_t *row);
/* Prints what it has held back, or the headings alone if there was no row. */
void row_printer_finish(struct row_printer *printer);
void row_printer_free(struct row_printer *printer);

/* The short forms, for an array of rows. The second frees the printer. */
void print_rows(const struct output_column *columns, const json_t *rows, enum row_format format);
void print_rows_with(struct row_printer *printer, const json_t *rows);

/* For a column's `text`: "2026-03-01" for a time, and "12.5%" for a share. */
const char *date_cell(struct arena *arena, const json_t *row, const char *key);
const char *percent_cell(struct arena *arena, const json_t *row, const char *key);
