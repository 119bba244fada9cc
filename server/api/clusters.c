/* /api/v1/clusters: the list, one cluster, and decisions. */
#include "base/text.h"
#include "epidemiology/snapshot.h"
#include "epidemiology/words.h"
#include "schema/rows/write.h"
#include "server/api/parts.h"
#include "server/api/routes.h"
#include "server/work/writer.h"
#include "triage/triage.h"

static void add_link(struct exchange *exchange, json_t *cluster)
{
    json_object_set_new(cluster, "url", link_json(exchange, PAGE_CLUSTER, json_member_text(cluster, "id")));
}

void get_clusters(struct exchange *exchange)
{
    const char *state = parameter(&exchange->query, "state");
    if (state &&
        !text_among(state, (const char *const[]){"open", "resolved", "ignored", "regressed", NULL})) {
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "state is open, resolved, ignored or regressed");
        return;
    }
    struct query query = API_QUERY(exchange, "clusters");
    bind_text(&query, state);
    bind_text(&query, parameter(&exchange->query, "label"));
    json_t *page = page_of_rows(exchange, &query, "clusters"), *clusters = json_object_get(page, "clusters");
    for (size_t i = 0; i < json_array_size(clusters); i++)
        add_link(exchange, json_array_get(clusters, i));
    if (page)
        answer_json(exchange, MHD_HTTP_OK, page);
}

static json_t *cluster_json(struct exchange *exchange, int64_t number, struct error *error)
{
    struct query query = API_QUERY(exchange, "cluster");
    bind_integer(&query, number);
    GUARD(json_decref) json_t *rows = rows_array(&query, error);
    GUARD(json_decref) json_t *triage = rows ? triage_of(exchange->reader, number, error) : NULL;
    json_t *cluster = json_array_get(rows, 0);
    json_t *statistics =
        triage ? snapshot_cluster(exchange->reader, json_member_text(cluster, "id"), error) : NULL;
    if (!statistics)
        return NULL;
    json_object_del(triage, "cluster_id");
    json_object_update(cluster, triage);
    add_link(exchange, cluster);
    json_object_set_new(cluster, "statistics", statistics);
    return json_incref(cluster);
}

void get_cluster(struct exchange *exchange)
{
    struct error error;
    int64_t number;
    if (!store_begin_read(exchange->reader, &error))
        answer_fault(exchange, &error);
    else if (cluster_named(exchange, exchange->name, &number))
        answer_result(exchange, cluster_json(exchange, number, &error), &error);
}

struct ruling {
    const char *cluster_id;
    struct decision decision;
};

static int decide(struct store *store, void *context, struct error *error)
{
    const struct ruling *ruling = context;
    return action_decide(store, ruling->cluster_id, &ruling->decision, error);
}

static bool read_decision(struct exchange *exchange, const json_t *body, struct decision *decision)
{
    if (!object_has_only(exchange, body, (const char *const[]){"state", "note", "ticket", NULL}) ||
        !object_text(exchange, body, "state", &decision->state) ||
        !object_text(exchange, body, "note", &decision->note) ||
        !object_text(exchange, body, "ticket", &decision->ticket))
        return false;
    if (json_is_null(json_object_get(body, "note")))
        decision->note = "";
    if (json_is_null(json_object_get(body, "ticket")))
        decision->ticket = "";
    return true;
}

void put_decision(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = exchange_object(exchange);
    struct ruling ruling = {exchange->name};
    struct error error;
    if (body && read_decision(exchange, body, &ruling.decision) &&
        exchange_accept(exchange, writer_run_alone(exchange->server->writer, decide, &ruling, &error),
                        &error))
        get_cluster(exchange);
}
