/* /api/v1/search */
#include "schema/search/search.h"
#include "epidemiology/listing.h"
#include "schema/search/words.h"
#include "server/api/parts.h"
#include "server/api/routes.h"

enum { DEFAULT_LIMIT = 20 };

void get_search(struct exchange *exchange)
{
    const char *text = parameter(&exchange->query, "q");
    int64_t limit = DEFAULT_LIMIT;
    if (!text || strlen(text) > LONGEST_SEARCH) {
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "give q, the text to search for, of at most %d KiB",
               LONGEST_SEARCH / 1024);
        return;
    }
    if (!query_integer(exchange, "limit", 1, MOST_DESCRIBED, &limit) || !exchange_borrow_table(exchange))
        return;
    struct error error;
    GUARD(search_release)
    struct search search = {exchange->reader, text,
                            .with_messages = exchange_disclosure(exchange) != DISCLOSE_REDACTED};
    search_use_table(&search, exchange->table);
    if (!search_describe(&search, (size_t)limit, &error)) {
        answer_fault(exchange, &error);
        return;
    }
    json_t *results = json_array();
    FOR_EACH (hit, &search.hits)
        json_array_append_new(results, search_hit_json(&search, hit));
    FOR_EACH (host, &search.hosts)
        json_array_append_new(results, host_hit_json(host));
    answer_json(exchange, MHD_HTTP_OK,
                json_pack("{so sI sb sI}", "results", results, "clusters", (json_int_t)search.total,
                          "partial", search.is_partial, "unindexed", (json_int_t)search.unindexed));
}
