/* /api/v1/hosts: the list, one host, and marks. */
#include "base/text.h"
#include "epidemiology/listing.h"
#include "epidemiology/words.h"
#include "server/api/parts.h"
#include "server/api/routes.h"
#include "server/work/writer.h"

void get_hosts(struct exchange *exchange)
{
    const char *verdict = parameter(&exchange->query, "verdict");
    if (verdict && !text_among(verdict, (const char *const[]){"suspect", "watch", "ok", NULL})) {
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "verdict is suspect, watch or ok");
        return;
    }
    GUARD(vector_release) member_list members = {0};
    struct crash_filter filter;
    if (!query_filter(exchange, &filter) ||
        (filter_is_set(&filter) && !exchange_select(exchange, &filter, &members)))
        return;
    GUARD(json_decref) json_t *names = exchange->table ? hosts_of(exchange->table, &members) : NULL;
    GUARD(free) char *chosen = names ? json_dumps(names, 0) : NULL;
    struct query query = API_QUERY(exchange, "hosts");
    bind_text(&query, verdict);
    bind_text(&query, chosen);
    json_t *page = page_of_rows(exchange, &query, "hosts"), *hosts = json_object_get(page, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++)
        json_array_set_new(hosts, i, json_loads(json_member_text(json_array_get(hosts, i), "body"), 0, NULL));
    if (page)
        answer_json(exchange, MHD_HTTP_OK, page);
}

void get_host(struct exchange *exchange)
{
    struct error error;
    GUARD(json_decref) json_t *lives = snapshot_host(exchange->reader, exchange->name, &error);
    if (!lives)
        answer_fault(exchange, &error);
    else if (json_array_size(lives) ||
             exchange_accept(exchange, action_find_host(exchange->reader, exchange->name, &error), &error))
        answer_json(exchange, MHD_HTTP_OK,
                    json_pack("{ss so sO}", "host", exchange->name, "url",
                              link_json(exchange, PAGE_HOST, exchange->name), "lives", lives));
}

static int store_mark(struct store *store, void *mark, struct error *error)
{
    return action_mark(store, mark, error);
}

static bool read_mark(struct exchange *exchange, const json_t *body, struct host_mark *mark)
{
    const char *time;
    struct error error;
    return object_has_only(exchange, body, (const char *const[]){"mark", "note", "time", NULL}) &&
           object_text(exchange, body, "mark", &mark->word) &&
           object_text(exchange, body, "note", &mark->note) && object_text(exchange, body, "time", &time) &&
           (!time || time_parse_or_ago(time, &mark->time, &error) ||
            refuse(exchange, MHD_HTTP_BAD_REQUEST, "time: %s", error.message));
}

void put_mark(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = exchange_object(exchange);
    struct host_mark mark = {exchange->name, .time = time_now()};
    struct error error;
    if (!body || !read_mark(exchange, body, &mark) ||
        !exchange_accept(exchange, writer_run_alone(exchange->server->writer, store_mark, &mark, &error),
                         &error))
        return;
    bool marked = strcmp(mark.word, "none");
    answer_json(exchange, MHD_HTTP_OK,
                json_pack("{ss ss? so}", "host", mark.host, "mark", marked ? mark.word : NULL, "time",
                          marked ? time_json(mark.time) : json_null()));
}
