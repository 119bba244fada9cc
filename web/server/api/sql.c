/* Users' SQL: whole queries, and the conditions of studies. */
#include "base/text.h"
#include "rules/epidemiology/study.h"
#include "schema/rows/write.h"
#include "schema/user_sql.h"
#include "schema/user_sql_cell.h"
#include "web/server/api/routes.h"
#include "web/server/work/readers.h"

#define MOST_ANSWER_BYTES (32 * MIB)
enum { MOST_ROWS = 100000, STUDY_TIMES_AS_LONG = 6 };

static int append_text(const char *bytes, size_t size, void *out)
{
    return buffer_append(out, bytes, size) ? 0 : -1;
}

static void append_json(struct buffer *out, json_t *value)
{
    json_dump_callback(value, append_text, out, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(value);
}

static void append_json_row(struct buffer *out, const struct query *query, bool first)
{
    buffer_append_text(out, first ? "[" : ",[");
    for (int column = 0; column < sqlite3_column_count(query->statement) && !out->overflowed; column++) {
        buffer_append_text(out, column ? "," : "");
        append_json(out, row_cell_json(query, column));
    }
    buffer_append_text(out, "]");
}

static void append_head(struct buffer *out, const char *const *names, bool csv)
{
    if (csv) {
        csv_append_names(out, names);
        return;
    }
    buffer_append_text(out, "{\"columns\":[");
    for (; *names; names++) {
        append_json(out, json_string(*names));
        buffer_append_text(out, names[1] ? "," : "],\"rows\":[");
    }
}

/* False if rows were left out. */
static bool append_rows(struct buffer *out, struct query *query, bool csv)
{
    for (size_t count = 0; query_next(query); count++) {
        size_t before = out->size;
        if (csv)
            csv_append_row(out, query);
        else
            append_json_row(out, query, !count);
        if (count == MOST_ROWS || out->overflowed) {
            buffer_truncate(out, before);
            return false;
        }
    }
    return true;
}

static bool run_query(struct exchange *exchange, const char *sql, struct error *error)
{
    const char *format = parameter(&exchange->query, "format") ?: "json";
    bool csv = !strcmp(format, "csv");
    if (!csv && strcmp(format, "json"))
        return failure(error, "format is json or csv");
    GUARD(query_end) struct query query = {0};
    GUARD(buffer_release) struct buffer out = {.limit = MOST_ANSWER_BYTES};
    if (!user_query_start(exchange->reader, sql, &query, NULL, error))
        return false;
    append_head(&out, row_names(&query, &exchange->arena), csv);
    bool whole = append_rows(&out, &query, csv);
    if (!user_query_finish(&query, error))
        return false;
    if (csv && !whole)
        return failure(
            error,
            "the answer has more than 100,000 rows or 32 MiB; add a LIMIT, or use 'epicore sql --csv'");
    out.limit += KIB;
    if (!csv)
        buffer_printf(&out, "],\"truncated\":%s}\n", whole ? "false" : "true");
    answer_bytes(exchange, MHD_HTTP_OK, csv ? "text/csv; charset=utf-8" : "application/json", out.data,
                 out.size);
    if (csv)
        answer_as_download(exchange, "epicore.csv");
    return true;
}

static bool run_study(struct exchange *exchange, const char *where, struct error *error)
{
    struct maybe since = {INT64_MIN}, until = {INT64_MAX};
    if (!query_time(exchange, "since", &since) || !query_time(exchange, "until", &until))
        return true;
    cell_of(exchange->reader)->time *= STUDY_TIMES_AS_LONG;
    json_t *study = study_cohort(exchange->reader, where, (struct window){since.value, until.value}, error);
    if (study)
        answer_json(exchange, MHD_HTTP_OK, study);
    return study != NULL;
}

static void run_in_cell(struct exchange *exchange,
                        bool (*run)(struct exchange *, const char *, struct error *), const char *sql)
{
    struct readers *readers = exchange->server->readers;
    struct error error;
    if (!long_read_begin(readers)) {
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "too many queries are running; try again");
        return;
    }
    if ((exchange->reader = readers_borrow(readers, &error))) {
        GUARD(user_sql_leave) struct user_sql_cell cell;
        user_sql_enter(&cell, exchange->reader, exchange->server->options->website.redact);
        if (!run(exchange, sql, &error)) {
            user_sql_explain(&cell, &error);
            refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s", error.message);
        }
    } else {
        answer_fault(exchange, &error);
    }
    long_read_end(readers);
}

void get_sql(struct exchange *exchange)
{
    run_in_cell(exchange, run_query, parameter(&exchange->query, "q") ?: "");
}

void post_sql(struct exchange *exchange)
{
    run_in_cell(exchange, run_query, text_skip_bom(buffer_text(&exchange->text)));
}

void get_study(struct exchange *exchange)
{
    const char *where = parameter(&exchange->query, "where");
    if (where)
        run_in_cell(exchange, run_study, where);
    else
        refuse(exchange, MHD_HTTP_BAD_REQUEST,
               "a study needs the parameter 'where': a condition on the view 'crashes'");
}
