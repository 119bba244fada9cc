/* Users' SQL: whole queries, and the conditions of studies. */
#include "base/text.h"
#include "server/api/routes.h"
#include "web/actions.h"

#define MOST_ANSWER_BYTES (32 * MIB)
enum { MOST_ROWS = 100000 };

static void inquire(struct exchange *exchange, enum inquiry_kind kind, const char *sql, struct window window)
{
    struct inquiry inquiry = {kind, sql, MOST_ROWS, UINT64_MAX, MOST_ANSWER_BYTES, window};
    GUARD(buffer_release) struct buffer out = {.limit = 2 * MOST_ANSWER_BYTES};
    struct error error;
    if (!exchange_accept(exchange, action_inquire(exchange->server->inquirer, &inquiry, &out, &error),
                         &error))
        return;
    answer_bytes(exchange, MHD_HTTP_OK, kind == INQUIRY_CSV ? "text/csv; charset=utf-8" : "application/json",
                 out.data, out.size);
    if (kind == INQUIRY_CSV)
        answer_as_download(exchange, "epicore.csv");
}

static void run_query(struct exchange *exchange, const char *sql)
{
    const char *format = parameter(&exchange->query, "format") ?: "json";
    bool csv = !strcmp(format, "csv");
    if (csv || !strcmp(format, "json"))
        inquire(exchange, csv ? INQUIRY_CSV : INQUIRY_ROWS, sql, ALL_TIME);
    else
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "format is json or csv");
}

void get_sql(struct exchange *exchange)
{
    run_query(exchange, parameter(&exchange->query, "q") ?: "");
}

void post_sql(struct exchange *exchange)
{
    run_query(exchange, text_skip_bom(buffer_text(&exchange->text)));
}

void get_study(struct exchange *exchange)
{
    const char *where = parameter(&exchange->query, "where");
    struct maybe since = {INT64_MIN}, until = {INT64_MAX};
    if (!where)
        refuse(exchange, MHD_HTTP_BAD_REQUEST,
               "a study needs the parameter 'where': a condition on the view 'crashes'");
    else if (query_time(exchange, "since", &since) && query_time(exchange, "until", &until))
        inquire(exchange, INQUIRY_STUDY, where, (struct window){since.value, until.value});
}
