/* /api/v1/hosts: the list, one host, and marks. */
#include "base/text.h"
#include "epidemiology/hosts/summary.h"
#include "epidemiology/listing.h"
#include "epidemiology/words.h"
#include "server/api/changes.h"
#include "server/api/parts.h"
#include "server/api/routes.h"

void get_hosts(struct exchange *exchange)
{
    const char *verdict = parameter(&exchange->query, "verdict");
    if (verdict && !text_among(verdict, VERDICT_NAMES)) {
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "verdict is suspect, drained, watch or ok");
        return;
    }
    const char *mark = parameter(&exchange->query, "mark");
    if (mark && !text_among(mark, (const char *const[]){"drained", "repaired", "any", NULL})) {
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "mark is drained, repaired or any");
        return;
    }
    GUARD(vector_release) member_list members = {0};
    struct crash_filter filter;
    struct paging paging;
    if (!query_filter(exchange, &filter) || !query_paging(exchange, &paging) ||
        (filter_is_set(&filter) && !exchange_select(exchange, &filter, &members)))
        return;
    GUARD(json_decref) json_t *names = exchange->table ? hosts_of(exchange->table, &members) : NULL;
    GUARD(free) char *chosen = names ? json_dumps(names, 0) : NULL;
    struct query query = API_QUERY(exchange, "hosts", verdict, chosen, mark);
    answer_page_of_rows(exchange, "hosts", query, paging);
}

void get_host(struct exchange *exchange)
{
    struct error error;
    GUARD(json_decref) json_t *lives = snapshot_host(exchange->reader, exchange->name, &error);
    if (!lives) {
        answer_fault(exchange, &error);
        return;
    }
    if (!json_array_size(lives) &&
        !exchange_accept(exchange, action_find_host(exchange->reader, exchange->name, &error), &error))
        return;
    GUARD(json_decref)
    json_t *host = json_pack("{ss so sO}", "host", exchange->name, "url",
                             link_json(exchange, PAGE_HOST, exchange->name), "lives", lives);
    bool whole = trail_annotate(exchange->reader, (struct subject){.host = exchange->name}, host, &error);
    answer_result(exchange, whole ? TAKE(host) : NULL, &error);
}

static int store_mark(struct action *action, void *mark)
{
    return action_mark(action, mark);
}

static bool read_mark(struct exchange *exchange, const json_t *body, struct host_mark *mark)
{
    const char *time;
    struct error error;
    return object_text(exchange, body, "mark", &mark->word) &&
           object_text(exchange, body, "note", &mark->note) && object_text(exchange, body, "time", &time) &&
           (!time || time_parse_or_ago(time, &mark->time, &error) ||
            refuse(exchange, MHD_HTTP_BAD_REQUEST, "time: %s", error.message));
}

void put_mark(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = change_body(exchange, CHANGE_KEYS("mark", "note", "time"));
    struct host_mark mark = {exchange->name, .time = time_now()};
    if (!body || !read_mark(exchange, body, &mark) ||
        !change_run(exchange, body, PAGE_HOST, store_mark, &mark))
        return;
    bool marked = strcmp(mark.word, "none");
    answer_json(exchange, MHD_HTTP_OK,
                json_pack("{ss ss? so}", "host", mark.host, "mark", marked ? mark.word : NULL, "time",
                          marked ? time_json(mark.time) : json_null()));
}

void put_host_undo(struct exchange *exchange)
{
    if (change_undo(exchange, PAGE_HOST))
        get_host(exchange);
}
