/* What the formats of rows.h share. */
#pragma once

#include "base/arena.h"
#include "schema/rows/rows.h"

struct row_reader {
    const char *path;
    const char *const *headings;
    row_visitor *visit;
    void *context;
    bool points_may_group;
    struct row row;     /* being filled */
    struct arena arena; /* of that row */
};

/* A heading as struct row_cell wants it. */
char *heading_to_key(struct arena *arena, const char *heading);
/* Adds a cell to the row, unless it is blank. Trims `text` in place. */
MUST_CHECK bool reader_add(struct row_reader *reader, const char *key, char *text, struct error *error);
/* Hands the row to the visitor, unless it is empty, and begins the next. */
MUST_CHECK bool reader_emit(struct row_reader *reader, struct error *error);

/* Both set `reader->row.where` before anything can fail. */
MUST_CHECK bool read_csv_rows(struct row_reader *reader, const char *text, struct error *error);
MUST_CHECK bool read_json_rows(struct row_reader *reader, const char *text, size_t size, struct error *error);
