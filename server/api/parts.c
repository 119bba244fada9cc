#include "server/api/parts.h"

#include "schema/rows/write.h"
#include "web/redact.h"

enum { DEFAULT_LIMIT = 100, HIGHEST_LIMIT = 1000 };

const char *const OUTCOME_NAMES[] = {"added", "improved", "unchanged", "deleted"};

json_t *record_answer(const struct exchange *exchange, const struct record *record)
{
    json_t *object = record_to_json(record);
    if (exchange->server->options->website.redact)
        redact_record(object);
    return object;
}

json_t *link_json(struct exchange *exchange, enum page_kind kind, const char *key)
{
    return key ? json_sprintf("%s%s", exchange_website(exchange), page_path(&exchange->arena, kind, key))
               : json_null();
}

json_t *page_of_rows(struct exchange *exchange, struct query *query, const char *key)
{
    int64_t limit = DEFAULT_LIMIT, offset = 0;
    struct error error;
    if (!query_integer(exchange, "limit", 1, HIGHEST_LIMIT, &limit) ||
        !query_integer(exchange, "offset", 0, INT32_MAX, &offset)) {
        query_end(query);
        return NULL;
    }
    bind_integer(query, limit + 1);
    bind_integer(query, offset);
    json_t *rows = rows_array(query, &error);
    if (!rows)
        return answer_fault(exchange, &error), NULL;
    return json_pack("{so sb}", key, rows, "more", !json_array_remove(rows, limit));
}

bool cluster_named(struct exchange *exchange, const char *id, int64_t *number)
{
    struct error error;
    return exchange_accept(exchange, action_find_cluster(exchange->reader, id, number, &error), &error);
}
