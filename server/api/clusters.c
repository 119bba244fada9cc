/* /api/v1/clusters: the list, one cluster, and decisions. */
#include "epidemiology/snapshot.h"
#include "epidemiology/table/groups.h"
#include "record/json_text.h"
#include "server/api/changes.h"
#include "server/api/parts.h"
#include "server/api/routes.h"
#include "triage/dossier.h"
#include "triage/releases.h"

/* Appends a row of the list, as JSON. */
static bool write_cluster(struct exchange *exchange, const struct crash_group *group,
                          struct release_span span, struct buffer *out, struct error *error)
{
    const struct crash_table *table = exchange->table;
    const char *url = link_text(exchange, PAGE_CLUSTER, table_cluster_id(table, group->value));
    struct query query =
        API_QUERY(exchange, "listed_cluster", crash_text(table, CRASH_LABEL, group->majority), group->crashes,
                  group->spread, time_known(group->first), time_known(group->last),
                  crash_text(table, CRASH_RELEASE, span.first), crash_text(table, CRASH_RELEASE, span.last),
                  url, group->value);
    if (query_next(&query))
        json_text_raw(out, column_text(&query, 0));
    return query_finish(&query, error);
}

static bool write_clusters(struct exchange *exchange, const group_list *groups, struct buffer *out,
                           struct error *error)
{
    const struct release_span *spans =
        release_spans(&exchange->arena, exchange->reader, exchange->table, error);
    if (!spans)
        return false;
    FOR_EACH (group, groups)
        if (!write_cluster(exchange, group, spans[group->value], out, error))
            return false;
    return true;
}

void get_clusters(struct exchange *exchange)
{
    GUARD(vector_release) member_list members = {0};
    struct crash_filter filter;
    struct paging paging;
    struct error error;
    if (!query_filter(exchange, &filter) || !query_paging(exchange, &paging) ||
        !exchange_select(exchange, &filter, &members))
        return;
    GUARD(groups_release) group_list groups = groups_of(exchange->table, &members, CRASH_CLUSTER);
    GUARD(buffer_release) struct buffer rows = {.limit = GIB};
    bool more = groups.count > (size_t)(paging.offset + paging.limit);
    groups_keep(&groups, BY_CRASHES, false, (size_t)paging.offset, (size_t)paging.limit);
    if (write_clusters(exchange, &groups, &rows, &error))
        answer_page(exchange, "clusters", &rows, more);
    else
        answer_fault(exchange, &error);
}

static json_t *cluster_json(struct exchange *exchange, int64_t number, struct error *error)
{
    GUARD(vector_release) member_list members = members_with(exchange->table, CRASH_CLUSTER, number);
    GUARD(groups_release) group_list groups = groups_of(exchange->table, &members, CRASH_CLUSTER);
    GUARD(json_decref) json_t *triage = triage_of(exchange->reader, number, error);
    if (!triage)
        return NULL;
    groups_keep(&groups, BY_CRASHES, false, 0, 1);
    GUARD(buffer_release) struct buffer row = {.limit = GIB};
    if (groups.count && !write_cluster(exchange, groups.items, (struct release_span){0}, &row, error))
        return NULL;
    /* All its crashes may have been deleted. */
    GUARD(json_decref)
    json_t *cluster = groups.count
                          ? json_loads(buffer_text(&row), 0, NULL)
                          : json_pack("{sO si}", "id", json_object_get(triage, "cluster_id"), "crashes", 0);
    if (!cluster) {
        error_set(error, "%s: the cluster's texts are damaged", store_path(exchange->reader));
        return NULL;
    }
    if (!cluster_annotate(exchange->reader, exchange->table, number, cluster, error))
        return NULL;
    json_t *statistics = snapshot_cluster(exchange->reader, json_member_text(cluster, "id"), error);
    if (!statistics)
        return NULL;
    json_object_del(triage, "cluster_id");
    json_object_update(cluster, triage);
    json_object_set_new(cluster, "url", link_json(exchange, PAGE_CLUSTER, json_member_text(cluster, "id")));
    json_object_set_new(cluster, "statistics", statistics);
    return TAKE(cluster);
}

void get_cluster(struct exchange *exchange)
{
    struct error error;
    int64_t number;
    if (exchange_borrow_table(exchange) && cluster_named(exchange, exchange->name, &number))
        answer_result(exchange, cluster_json(exchange, number, &error), &error);
}

struct ruling {
    text_list ids;
    struct decision decision;
};

static int decide(struct action *action, void *context)
{
    const struct ruling *ruling = context;
    return action_decide(action, &ruling->ids, &ruling->decision);
}

/* JSON's null clears a text, as "" does in a decision. */
static bool read_clearable(struct exchange *exchange, const json_t *body, const char *key, const char **text)
{
    if (!object_text(exchange, body, key, text))
        return false;
    if (json_is_null(json_object_get(body, key)))
        *text = "";
    return true;
}

static bool read_decision(struct exchange *exchange, const json_t *body, struct decision *decision)
{
    const char *state;
    struct error error;
    if (!object_text(exchange, body, "state", &state) ||
        !read_clearable(exchange, body, "note", &decision->note) ||
        !read_clearable(exchange, body, "ticket", &decision->ticket) ||
        !read_clearable(exchange, body, "resolved_in", &decision->release))
        return false;
    return decision_set_state(decision, state, &error) ||
           refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s", error.message);
}

void put_decision(struct exchange *exchange)
{
    GUARD(json_decref)
    json_t *body = change_body(exchange, CHANGE_KEYS("state", "note", "ticket", "resolved_in"));
    struct ruling ruling = {{&exchange->name, 1}};
    if (body && read_decision(exchange, body, &ruling.decision) &&
        change_run(exchange, body, PAGE_CLUSTER, decide, &ruling))
        get_cluster(exchange);
}

struct merger {
    const char *target;
    text_list others;
};

static int merge(struct action *action, void *context)
{
    const struct merger *merger = context;
    return action_merge(action, merger->target, &merger->others);
}

void put_merge(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = change_body(exchange, CHANGE_KEYS("clusters"));
    GUARD(vector_release) text_list others = {0};
    if (body && object_texts(exchange, body, "clusters", &others) &&
        change_run(exchange, body, PAGE_CLUSTER, merge, &(struct merger){exchange->name, others}))
        get_cluster(exchange);
}

struct splitting {
    const char *id;
    struct maybe functions;
};

static int split(struct action *action, void *context)
{
    const struct splitting *splitting = context;
    return action_split(action, splitting->id, splitting->functions.value);
}

void put_split(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = change_body(exchange, CHANGE_KEYS("frames"));
    struct splitting splitting = {exchange->name};
    if (body && change_number(exchange, body, "frames", &splitting.functions) &&
        change_run(exchange, body, PAGE_CLUSTER, split, &splitting))
        get_cluster(exchange);
}

void put_cluster_undo(struct exchange *exchange)
{
    if (change_undo(exchange, PAGE_CLUSTER))
        get_cluster(exchange);
}
