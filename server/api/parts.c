#include "server/api/parts.h"

#include "base/text.h"
#include "record/json_text.h"
#include "server/http/access.h"

enum { DEFAULT_LIMIT = 100, HIGHEST_LIMIT = 1000 };

const char *const OUTCOME_NAMES[] = {"added", "improved", "unchanged", "deleted"};

enum disclosure exchange_disclosure(const struct exchange *exchange)
{
    return disclosure_to_viewer(exchange->server->options->website.disclosure, access_sees_memory(exchange));
}

json_t *record_answer(const struct record *record, enum disclosure disclosure)
{
    GUARD(arena_release) struct arena arena = {0};
    return record_to_json(record_disclosed(&arena, record, disclosure));
}

const char *link_text(struct exchange *exchange, enum page_kind kind, const char *key)
{
    struct arena *arena = &exchange->arena;
    const char *url = arena_format(arena, "%s%s", exchange_website(exchange), page_path(arena, kind, key));
    return utf8_copy(arena, url, strlen(url)); /* a request's Host may be any bytes */
}

json_t *link_json(struct exchange *exchange, enum page_kind kind, const char *key)
{
    return key ? json_string(link_text(exchange, kind, key)) : json_null();
}

bool query_filter(struct exchange *exchange, struct crash_filter *filter)
{
    const char *cluster = parameter(&exchange->query, "cluster");
    struct error error;
    int64_t number;
    *filter = NO_FILTER;
    filter->with_messages = exchange_disclosure(exchange) != DISCLOSE_REDACTED;
    for (const struct filter_kind *kind = FILTER_KINDS; kind->name; kind++)
        if (!filter_set(filter, kind, parameter(&exchange->query, kind->name), &exchange->arena, &error))
            return refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s: %s", kind->name, error.message);
    return !cluster || cluster_named(exchange, cluster, &number);
}

bool exchange_select(struct exchange *exchange, const struct crash_filter *filter, member_list *members)
{
    struct error error;
    if (!exchange_borrow_table(exchange))
        return false;
    return filter_select(filter, exchange->table, exchange->reader, members, &error) ||
           answer_fault(exchange, &error);
}

bool query_paging(struct exchange *exchange, struct paging *paging)
{
    *paging = (struct paging){DEFAULT_LIMIT};
    return query_integer(exchange, "limit", 1, HIGHEST_LIMIT, &paging->limit) &&
           query_integer(exchange, "offset", 0, INT32_MAX, &paging->offset);
}

void answer_page(struct exchange *exchange, const char *key, const struct buffer *rows, bool more)
{
    GUARD(free)
    char *text = must_format("{\"%s\":[%s],\"more\":%s}\n", key, buffer_text(rows), more ? "true" : "false");
    answer_bytes(exchange, MHD_HTTP_OK, "application/json", text, strlen(text));
}

/* One row more than the limit says that others follow. */
void answer_page_of_rows(struct exchange *exchange, const char *key, struct query query, struct paging paging)
{
    GUARD(buffer_release) struct buffer rows = {.limit = GIB};
    struct error error;
    int64_t count = 0;
    bind_integer(&query, paging.limit + 1);
    bind_integer(&query, paging.offset);
    for (; query_next(&query); count++)
        if (count < paging.limit)
            json_text_raw(&rows, column_text(&query, 0));
    if (query_finish(&query, &error))
        answer_page(exchange, key, &rows, count > paging.limit);
    else
        answer_fault(exchange, &error);
}

bool cluster_named(struct exchange *exchange, const char *id, int64_t *number)
{
    struct error error;
    return exchange_accept(exchange, action_find_cluster(exchange->reader, id, number, &error), &error);
}
