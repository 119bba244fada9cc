/* /api/v1/crashes: the list, one record, and its specimen. */
#include "ingest/store/specimens.h"
#include "net/url.h"
#include "schema/crashes/clusters.h"
#include "server/api/parts.h"
#include "server/api/routes.h"
#include "server/http/access.h"

void get_crashes(struct exchange *exchange)
{
    GUARD(vector_release) member_list members = {0};
    struct crash_filter filter;
    struct paging paging;
    int64_t before = INT64_MAX;
    if (!query_filter(exchange, &filter) || !query_paging(exchange, &paging) ||
        !query_integer(exchange, "before", 1, INT64_MAX, &before) ||
        !exchange_select(exchange, &filter, &members))
        return;
    /* One more than a page tells whether others follow. */
    GUARD(json_decref) json_t *numbers = json_array();
    for (size_t i = members.count; i-- && json_array_size(numbers) <= (size_t)paging.limit;)
        if (crash_value(members.items[i], CRASH_NUMBER) < before)
            json_array_append_new(numbers, json_integer(crash_value(members.items[i], CRASH_NUMBER)));
    GUARD(free) char *chosen = json_dumps(numbers, 0);
    answer_page_of_rows(exchange, "crashes", API_QUERY(exchange, "crashes", chosen), paging);
}

static struct record *named_crash(struct exchange *exchange, int64_t *number)
{
    struct error error;
    if (!store_begin_read(exchange->reader, &error))
        return answer_fault(exchange, &error), NULL;
    if (!exchange_accept(exchange, action_find_crash(exchange->reader, exchange->name, number, &error),
                         &error))
        return NULL;
    struct record *record = crash_load(exchange->reader, *number, &error);
    if (!record)
        answer_fault(exchange, &error);
    return record;
}

void get_crash(struct exchange *exchange)
{
    char cluster[CLUSTER_ID_SIZE];
    struct error error;
    int64_t number;
    GUARD(record_free) struct record *record = named_crash(exchange, &number);
    if (!record)
        return;
    json_t *answer = cluster_id_of_crash(exchange->reader, number, cluster, &error)
                         ? record_answer(record, exchange_disclosure(exchange))
                         : NULL;
    if (answer) {
        json_object_set_new(answer, "cluster_id", json_string(cluster));
        json_object_set_new(answer, "url", link_json(exchange, PAGE_CRASH, record->id));
    }
    answer_result(exchange, answer, &error);
}

static bool send_specimen(struct exchange *exchange, int64_t number)
{
    if (!access_sees_memory(exchange))
        return refuse(exchange, MHD_HTTP_FORBIDDEN,
                      "a specimen holds process memory, so it is only for root and the service's own user; "
                      "to share them, set EPICORE_TOKEN");
    GUARD(buffer_release) struct buffer core = {.limit = SPECIMEN_MOST_BYTES};
    struct error error;
    if (!specimen_unpack(exchange->reader, number, &core, &error))
        return answer_fault(exchange, &error);
    if (!core.size)
        return refuse(
            exchange, MHD_HTTP_NOT_FOUND,
            "this crash has no specimen: they are kept for the first %d crashes of a cluster and build",
            SPECIMEN_QUOTA);
    answer_bytes(exchange, MHD_HTTP_OK, "application/x-coredump", core.data, core.size);
    return true;
}

void get_specimen(struct exchange *exchange)
{
    int64_t number;
    GUARD(record_free) struct record *record = named_crash(exchange, &number);
    if (record && send_specimen(exchange, number))
        answer_as_download(exchange, arena_format(&exchange->arena, "%s.core",
                                                  url_encode(&exchange->arena, record->id, "")));
}
