/* What several answers hold. */
#pragma once

#include "epidemiology/table/filter.h"
#include "schema/query.h"
#include "server/http/exchange.h"
#include "web/actions.h"
#include "web/address.h"

/* By the outcome of a put_result. */
extern const char *const OUTCOME_NAMES[PUT_DELETED + 1];

enum disclosure exchange_disclosure(const struct exchange *exchange);
/* The JSON of as much of the record as that allows. */
json_t *record_answer(const struct record *record, enum disclosure disclosure);
/* The URL of a page. The second gives JSON null for a NULL key. */
const char *link_text(struct exchange *exchange, enum page_kind kind, const char *key);
json_t *link_json(struct exchange *exchange, enum page_kind kind, const char *key);

/* The first reads the query's filter. The second borrows the exchange's `table`, and gives the crashes that
 * pass. Like query_paging, they refuse the request if they fail. */
MUST_CHECK bool query_filter(struct exchange *exchange, struct crash_filter *filter);
MUST_CHECK bool exchange_select(struct exchange *exchange, const struct crash_filter *filter,
                                member_list *members);

struct paging {
    int64_t limit, offset;
};
MUST_CHECK bool query_paging(struct exchange *exchange, struct paging *paging);
/* Answers {KEY: [rows], "more": bool}. The rows are JSON, with commas between them. */
void answer_page(struct exchange *exchange, const char *key, const struct buffer *rows, bool more);
/* The same of a query that gives each row as JSON. It binds its last two parameters to the limit and the
 * offset. */
void answer_page_of_rows(struct exchange *exchange, const char *key, struct query query,
                         struct paging paging);

/* By its id, an alias or the start of either. Refuses the request if there is none. */
MUST_CHECK bool cluster_named(struct exchange *exchange, const char *id, int64_t *number);

#define API_QUERY(exchange, name, ...) \
    query_start((exchange)->reader, server_assets, "api/queries.sql:" name, __VA_ARGS__)
