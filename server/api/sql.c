/* Users' SQL: whole queries, and the conditions of studies. */
#include "base/text.h"
#include "server/api/parts.h"
#include "server/api/routes.h"
#include "server/work/readers.h"

#define MOST_ANSWER_BYTES (32 * MIB)
enum { MOST_ROWS = 100000 };

static void inquire(struct exchange *exchange, enum inquiry_kind kind, const char *sql)
{
    struct inquiry inquiry = {kind,
                              sql,
                              MOST_ROWS,
                              UINT64_MAX,
                              MOST_ANSWER_BYTES,
                              exchange_disclosure(exchange),
                              exchange_socket(exchange)};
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
        inquire(exchange, csv ? INQUIRY_CSV : INQUIRY_ROWS, sql);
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
    GUARD(study_release) struct study study = {0};
    struct inquirer *inquirer = exchange->server->inquirer;
    struct inquiry condition = {INQUIRY_CONDITION, where, .disclosure = exchange_disclosure(exchange),
                                exchange_socket(exchange)};
    struct crash_filter filter;
    struct error error;
    if (!query_filter(exchange, &filter))
        return;
    /* A study may wait long for its turn, and has a connection of its own. */
    readers_return(exchange->server->readers, TAKE(exchange->reader));
    if (!where && !filter_is_set(&filter))
        refuse(exchange, MHD_HTTP_BAD_REQUEST,
               "a study needs a filter, or the parameter 'where': a condition on the view 'crashes'");
    else if (exchange_accept(exchange,
                             inquiry_status(inquirer->study(inquirer, exchange->server->table, condition,
                                                            &filter, &study, &error)),
                             &error))
        answer_json(exchange, MHD_HTTP_OK, study_to_json(&study, where));
}
