#include "schema/rows/reader.h"

#include "base/encoding.h"
#include "base/system/file.h"
#include "base/text.h"

#include <ctype.h>

char *heading_to_key(struct arena *arena, const char *heading)
{
    char *key = text_trim(arena_copy(arena, heading)), *out = key;
    for (const char *at = key; *at; at++) {
        if (!isspace((unsigned char)*at))
            *out++ = (char)tolower((unsigned char)*at);
        else if (!isspace((unsigned char)at[1]))
            *out++ = '_';
    }
    *out = '\0';
    return key;
}

const struct row_cell *row_find(const struct row *row, const char *const *names)
{
    for (; *names; names++)
        FOR_EACH (cell, &row->cells)
            if (key_is(cell->key, *names))
                return cell;
    return NULL;
}

bool reader_add(struct row_reader *reader, const char *key, char *text, struct error *error)
{
    static const char *const BLANK[] = {"", "null", "NULL", "N/A", "n/a", "#N/A", "<none>", "\\N", "-", NULL};
    if (strlen(text) > ROWS_MOST_TEXT || strlen(key) > ROWS_MOST_TEXT)
        return failure(error, "the cell under '%.60s' is longer than %d bytes", key, ROWS_MOST_TEXT);
    text = text_trim(text);
    if (text_among(text, BLANK))
        return true;
    if (reader->row.cells.count == ROWS_MOST_COLUMNS)
        return failure(error, "more than %d columns", ROWS_MOST_COLUMNS);
    *vector_add(&reader->row.cells) = (struct row_cell){key, text, reader->points_may_group};
    return true;
}

bool reader_emit(struct row_reader *reader, struct error *error)
{
    if (reader->row.cells.count && !reader->visit(&reader->row, reader->context, error))
        return false;
    reader->row.cells.count = 0;
    reader->row.where = reader->path;
    arena_release(&reader->arena);
    return true;
}

static bool looks_like_json(const char *text)
{
    text += strspn(text, " \t\r\n");
    if (*text == '[')
        text += 1 + strspn(text + 1, " \t\r\n");
    return *text == '{' || *text == ']';
}

bool rows_read(const char *path, const char *const *headings, row_visitor *visit, void *context,
               struct error *error)
{
    GUARD(buffer_release) struct buffer contents = {.limit = ROWS_MOST_BYTES};
    if (!input_read(path, &contents, error))
        return false;
    path = input_name(path);
    size_t bad_line;
    if (!text_decode(&contents, &bad_line))
        return failure(error, "%s:%zu: not UTF-8 text; save the table as CSV in UTF-8", path, bad_line);

    struct row_reader reader = {path, headings, visit, context, .row.where = path};
    const char *text = buffer_text(&contents);
    bool done = looks_like_json(text) ? read_json_rows(&reader, text, strlen(text), error)
                                      : read_csv_rows(&reader, text, error);
    if (!done)
        error_prefix(error, "%s", reader.row.where);
    vector_release(&reader.row.cells);
    arena_release(&reader.arena);
    return done;
}
