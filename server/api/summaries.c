/* The routes that sum up the store: the overview, labels, digest, sources, failures and missing symbols. */
#include "epidemiology/listing.h"
#include "ingest/store/specimens.h"
#include "schema/rows/write.h"
#include "server/api/parts.h"
#include "server/api/routes.h"
#include "triage/digest.h"
#include "triage/sources.h"

static void answer_list(struct exchange *exchange, const char *key, json_t *list, const struct error *error)
{
    answer_result(exchange, list ? json_pack("{so}", key, list) : NULL, error);
}

void get_overview(struct exchange *exchange)
{
    struct error error;
    json_t *overview = snapshot_overview(exchange->reader, &error);
    if (json_is_null(overview))
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the first statistics are being computed");
    else
        answer_result(exchange, overview, &error);
}

void get_labels(struct exchange *exchange)
{
    struct error error;
    GUARD(json_decref) json_t *labels = json_array();
    GUARD(vector_release) member_list members = {0};
    struct crash_filter filter;
    if (!query_filter(exchange, &filter) ||
        (filter_is_set(&filter) && !exchange_select(exchange, &filter, &members)))
        return;
    bool listed = exchange->table ? each_cohort_of(exchange->reader, exchange->table, &members, CRASH_LABEL,
                                                   collect_result, labels, &error)
                                  : snapshot_each_cohort(exchange->reader, "label", SIZE_MAX, collect_result,
                                                         labels, &error);
    answer_list(exchange, "labels", listed ? TAKE(labels) : NULL, &error);
}

void get_digest(struct exchange *exchange)
{
    struct maybe since = known(time_now() - DAY);
    struct error error;
    if (query_time(exchange, "since", &since) && exchange_borrow_table(exchange))
        answer_result(exchange, digest_since(exchange->reader, exchange->table, since.value, &error), &error);
}

void get_sources(struct exchange *exchange)
{
    struct error error;
    answer_list(exchange, "sources", sources_health(exchange->reader, &error), &error);
}

void get_failures(struct exchange *exchange)
{
    struct paging paging;
    if (query_paging(exchange, &paging))
        answer_page_of_rows(exchange, "failures", API_QUERY(exchange, "failures"), paging);
}

void get_missing_symbols(struct exchange *exchange)
{
    struct error error;
    if (!exchange_borrow_table(exchange))
        return;
    struct query query = missing_symbols_query(exchange->reader, exchange->table, &exchange->arena);
    answer_list(exchange, "builds", rows_array(query, &error), &error);
}
