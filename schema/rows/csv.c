/* Tables of delimited text, with whatever people leave above and below them. */
#include "schema/rows/reader.h"

#include "base/text.h"

enum { MOST_TITLE_ROWS = 50 };

struct csv {
    const char *at;
    size_t line;
    char separator;
};

typedef VECTOR(char *) field_list;

static bool at_line_end(const char *at)
{
    return !*at || *at == '\n' || (*at == '\r' && at[1] != '\n');
}

static void next_line(struct csv *csv)
{
    while (!at_line_end(csv->at))
        csv->at++;
    csv->at += *csv->at != '\0';
    csv->line++;
}

/* From just after the opening quote. NULL if it never closes. */
static char *read_quoted(struct csv *csv, struct arena *arena)
{
    const char *end = csv->at;
    while ((end = strchr(end, '"')) && end[1] == '"')
        end += 2;
    if (!end)
        return NULL;
    char *field = arena_allocate(arena, (size_t)(end - csv->at) + 1, 1), *out = field;
    for (; csv->at < end; csv->at += *csv->at == '"' ? 2 : 1) {
        csv->line += *csv->at == '\n';
        *out++ = *csv->at;
    }
    csv->at += 1 + strspn(csv->at + 1, " ");
    return field;
}

static bool read_line(struct csv *csv, struct arena *arena, field_list *fields, struct error *error)
{
    const char stops[] = {csv->separator, '\r', '\n', '\0'};
    for (fields->count = 0; fields->count < ROWS_MOST_COLUMNS; csv->at++) {
        csv->at += strspn(csv->at, " ");
        char *field;
        if (*csv->at == '"') {
            csv->at++;
            if (!(field = read_quoted(csv, arena)) || strcspn(csv->at, stops))
                return failure(error, "a quote is not closed at the end of its cell");
        } else {
            size_t length = strcspn(csv->at, stops);
            field = arena_copy_span(arena, csv->at, length);
            csv->at += length;
        }
        *vector_add(fields) = text_trim(field);
        if (*csv->at != csv->separator) {
            next_line(csv);
            return true;
        }
    }
    return failure(error, "more than %d columns", ROWS_MOST_COLUMNS);
}

static bool read_header(struct csv *csv, const char *const *headings, struct arena *arena, field_list *keys)
{
    bool found = false;
    csv->at += strspn(csv->at, "#");
    if (!read_line(csv, arena, keys, NULL))
        return false;
    FOR_EACH (key, keys) {
        *key = heading_to_key(arena, *key);
        found = found || key_among(*key, headings);
    }
    return found;
}

/* The separator is the one that gives a header with the most columns. Leaves `csv` after the header. */
static bool find_header(struct csv *csv, const char *const *headings, struct arena *arena, field_list *keys)
{
    for (; *csv->at && csv->line <= MOST_TITLE_ROWS; next_line(csv)) {
        size_t most = 0;
        for (const char *separator = ",;\t"; *separator; separator++) {
            struct csv trial = {csv->at, csv->line, *separator};
            GUARD(arena_release) struct arena scratch = {0};
            if (read_header(&trial, headings, &scratch, keys) && keys->count > most) {
                most = keys->count;
                csv->separator = *separator;
            }
        }
        if (most)
            return read_header(csv, headings, arena, keys);
    }
    return false;
}

static bool check_header(const field_list *keys, struct error *error)
{
    FOR_EACH (key, keys)
        for (char **earlier = keys->items; **key && earlier < key; earlier++)
            if (!strcmp(*key, *earlier))
                return failure(error, "the header has two columns named '%s'", *key);
    return true;
}

/* Exports that were joined end to end repeat their header. */
static bool repeats_header(struct arena *arena, const field_list *keys, const field_list *fields)
{
    for (size_t i = 0; i < keys->count; i++)
        if (i == fields->count ||
            strcmp(keys->items[i], heading_to_key(arena, text_skip_bom(fields->items[i]))))
            return false;
    return true;
}

static bool add_cells(struct row_reader *reader, const field_list *keys, const field_list *fields,
                      struct error *error)
{
    if (fields->count == 1 && *fields->items[0] && keys->count > 2)
        return failure(error, "one cell under a header of %zu; remove the line if it is no row", keys->count);
    for (size_t i = 0; i < fields->count; i++) {
        if (i >= keys->count && *fields->items[i])
            return failure(error, "%zu cells under a header of %zu; quote a cell that holds the separator",
                           fields->count, keys->count);
        if (i < keys->count && *keys->items[i] &&
            !reader_add(reader, keys->items[i], fields->items[i], error))
            return false;
    }
    return true;
}

/* Taken for a host, a spreadsheet's row of sums would weigh as much as all the others. */
static bool is_row_of_sums(struct arena *arena, const field_list *fields)
{
    static const char *const CAPTIONS[] = {"total", "total:", "totals", "grand_total", NULL};
    return key_among(heading_to_key(arena, fields->items[0]), CAPTIONS);
}

static bool read_row(struct csv *csv, struct row_reader *reader, const field_list *keys, struct error *error)
{
    GUARD(vector_release) field_list fields = {0};
    reader->row.where = arena_format(&reader->arena, "%s:%zu", reader->path, csv->line);
    if (!read_line(csv, &reader->arena, &fields, error))
        return false;
    bool is_data = !repeats_header(&reader->arena, keys, &fields) && !is_row_of_sums(&reader->arena, &fields);
    return (!is_data || add_cells(reader, keys, &fields, error)) && reader_emit(reader, error);
}

bool read_csv_rows(struct row_reader *reader, const char *text, struct error *error)
{
    struct csv csv = {text, 1, ','};
    GUARD(arena_release) struct arena header = {0};
    GUARD(vector_release) field_list keys = {0};
    if (!find_header(&csv, reader->headings, &header, &keys))
        return failure(error, "no header with a column '%s'; it must be CSV or JSON Lines",
                       reader->headings[0]);
    if (!check_header(&keys, error))
        return false;
    reader->points_may_group = csv.separator == ';';
    while (*csv.at) {
        if (*csv.at == '#')
            next_line(&csv);
        else if (!read_row(&csv, reader, &keys, error))
            return false;
    }
    return true;
}
