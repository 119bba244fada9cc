#include "base/text.h"
#include "rules/epidemiology/inventory/inventory.h"
#include "rules/epidemiology/snapshot.h"
#include "rules/epidemiology/words.h"
#include "rules/triage/triage.h"
#include "web/server/api/parts.h"
#include "web/server/api/routes.h"
#include "web/server/work/writer.h"

void get_hosts(struct exchange *exchange)
{
    const char *verdict = parameter(&exchange->query, "verdict");
    if (verdict && !text_among(verdict, (const char *const[]){"suspect", "watch", "ok", NULL})) {
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "verdict is suspect, watch or ok");
        return;
    }
    struct query query = API_QUERY(exchange, "hosts");
    bind_text(&query, verdict);
    json_t *page = page_of_rows(exchange, &query, "hosts"), *hosts = json_object_get(page, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++)
        json_array_set_new(hosts, i, json_loads(member_text(json_array_get(hosts, i), "body"), 0, NULL));
    if (page)
        answer_json(exchange, MHD_HTTP_OK, page);
}

static bool check_known(struct exchange *exchange)
{
    struct error error;
    int64_t is_known;
    struct query query = API_QUERY(exchange, "knows_host");
    bind_text(&query, exchange->name);
    if (!query_finish_integer(&query, &is_known, &error))
        return answer_fault(exchange, &error);
    return is_known || refuse(exchange, MHD_HTTP_NOT_FOUND, "no host is named '%s'", exchange->name);
}

void get_host(struct exchange *exchange)
{
    struct error error;
    if (!check_known(exchange))
        return;
    json_t *lives = snapshot_host(exchange->reader, exchange->name, &error);
    answer_result(exchange,
                  lives ? json_pack("{ss so so}", "host", exchange->name, "url",
                                    link_json(exchange, PAGE_HOST, exchange->name), "lives", lives)
                        : NULL,
                  &error);
}

struct mark {
    const char *host, *kind, *note;
    int64_t time;
};

static bool store_mark(struct store *store, struct classifier *classifier, void *context, struct error *error)
{
    const struct mark *mark = context;
    (void)classifier;
    return inventory_mark(store, mark->host, mark->kind, mark->time, mark->note, error);
}

static bool read_mark(struct exchange *exchange, const json_t *body, struct mark *mark)
{
    const char *time;
    struct error error;
    if (!object_has_only(exchange, body, (const char *const[]){"mark", "note", "time", NULL}) ||
        !object_text(exchange, body, "mark", &mark->kind) ||
        !object_text(exchange, body, "note", &mark->note) || !object_text(exchange, body, "time", &time))
        return false;
    if (!text_among(mark->kind ?: "", (const char *const[]){"drained", "repaired", "none", NULL}))
        return refuse(exchange, MHD_HTTP_BAD_REQUEST, "mark is drained, repaired or none");
    if (mark->note && strlen(mark->note) > TRIAGE_MOST_NOTE)
        return refuse(exchange, MHD_HTTP_BAD_REQUEST, "a note has at most %d bytes", TRIAGE_MOST_NOTE);
    if (text_equal(mark->kind, "none"))
        mark->kind = NULL;
    return !time || time_parse(time, &mark->time, &error) ||
           refuse(exchange, MHD_HTTP_BAD_REQUEST, "time: %s", error.message);
}

void put_mark(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = exchange_object(exchange);
    struct mark mark = {exchange->name, .time = time_now()};
    struct error error;
    if (!body || !read_mark(exchange, body, &mark) || !check_known(exchange))
        return;
    if (writer_run_alone(exchange->server->writer, store_mark, &mark, &error))
        answer_json(exchange, MHD_HTTP_OK,
                    json_pack("{ss ss? so}", "host", mark.host, "mark", mark.kind, "time",
                              mark.kind ? time_json(mark.time) : json_null()));
    else
        answer_fault(exchange, &error);
}
