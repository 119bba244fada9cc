#include "schema/rows/reader.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <iconv.h>

#define NO_BREAK_SPACE "\xc2\xa0"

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

static bool same_key(const char *key, const char *name)
{
    for (;; key++, name++) {
        key += strspn(key, "-_");
        name += strspn(name, "-_");
        if (*key != *name || !*key)
            return *key == *name;
    }
}

bool key_among(const char *key, const char *const *names)
{
    while (*names && !same_key(key, *names))
        names++;
    return *names != NULL;
}

const struct cell *row_find(const struct row *row, const char *const *names)
{
    for (; *names; names++)
        FOR_EACH (cell, &row->cells)
            if (same_key(cell->key, *names))
                return cell;
    return NULL;
}

bool reader_add(struct row_reader *reader, const char *key, char *text, struct error *error)
{
    static const char *const BLANK[] = {"", "null", "NULL", "N/A", "n/a", "#N/A", "<none>", "\\N", "-", NULL};
    if (strlen(text) > ROWS_MOST_TEXT || strlen(key) > ROWS_MOST_TEXT)
        return failure(error, "the cell under '%.60s' is longer than %d bytes", key, ROWS_MOST_TEXT);
    for (char *space = text; (space = strstr(space, NO_BREAK_SPACE)); *space = ' ')
        memmove(space, space + 1, strlen(space));
    text = text_trim(text);
    if (text_among(text, BLANK))
        return true;
    if (reader->row.cells.count == ROWS_MOST_COLUMNS)
        return failure(error, "more than %d columns", ROWS_MOST_COLUMNS);
    *vector_add(&reader->row.cells) = (struct cell){key, text, reader->points_may_group};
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

static bool from_utf16(struct buffer *contents)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    struct buffer converted = {.limit = 2 * ROWS_MOST_BYTES};
    size_t in_left = contents->size, out_left = in_left / 2 * 3;
    char *in = contents->data, *out = buffer_extend(&converted, out_left);
    bool done = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    buffer_truncate(&converted, converted.size - out_left);
    buffer_release(contents);
    *contents = converted;
    return done;
}

static bool check_utf8(const char *path, const struct buffer *contents, struct error *error)
{
    uint32_t code_point = 1;
    for (size_t at = 0, line = 1, length; at < contents->size; at += length) {
        length = utf8_character(contents->data + at, contents->size - at, &code_point);
        if (!length || !code_point)
            return failure(error, "%s:%zu: not UTF-8 text; save the table as CSV in UTF-8", path, line);
        line += code_point == '\n';
    }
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
    const char *text = buffer_text(&contents);
    if ((text_starts_with(text, "\xff\xfe") || text_starts_with(text, "\xfe\xff")) && !from_utf16(&contents))
        return failure(error, "%s: damaged UTF-16 text", path);
    if (!check_utf8(path, &contents, error))
        return false;

    struct row_reader reader = {path, headings, visit, context, .row.where = path};
    text = text_skip_bom(buffer_text(&contents));
    bool done = looks_like_json(text) ? read_json_rows(&reader, text, strlen(text), error)
                                      : read_csv_rows(&reader, text, error);
    if (!done)
        error_prefix(error, "%s", reader.row.where);
    vector_release(&reader.row.cells);
    arena_release(&reader.arena);
    return done;
}
