#include "server/api/changes.h"

#include "server/api/parts.h"
#include "server/http/access.h"
#include "server/work/writer.h"

json_t *change_body(struct exchange *exchange, const char *const *keys)
{
    GUARD(json_decref) json_t *body = exchange->text.size ? exchange_object(exchange) : json_object();
    return body && object_has_only(exchange, body, keys) ? TAKE(body) : NULL;
}

bool change_number(struct exchange *exchange, const json_t *body, const char *key, struct maybe *value)
{
    const json_t *member = json_object_get(body, key);
    if (!member || json_is_null(member))
        return true;
    *value = known(json_integer_value(member));
    if (json_is_integer(member) && value->value >= 0)
        return true;
    return refuse(exchange, MHD_HTTP_BAD_REQUEST, "'%s' must be a whole number", key);
}

static void answer_stale(struct exchange *exchange, enum page_kind kind, int64_t seen, const char *reason)
{
    struct subject subject = {.host = kind == PAGE_HOST ? exchange->name : NULL};
    struct error error;
    int64_t revision;
    if (kind == PAGE_CLUSTER && !cluster_named(exchange, exchange->name, &subject.cluster))
        return;
    GUARD(json_decref)
    json_t *meanwhile = trail_of(exchange->reader, subject, seen, TRAIL_MOST_SHOWN, &error);
    if (!meanwhile || !trail_revision(exchange->reader, subject, &revision, &error)) {
        answer_fault(exchange, &error);
        return;
    }
    answer_json(
        exchange, MHD_HTTP_CONFLICT,
        json_pack("{ss sI sO}", "error", reason, "revision", (json_int_t)revision, "meanwhile", meanwhile));
}

struct change_call {
    struct change change;
    change_job *job;
    void *context;
};

static int call_job(struct store *store, void *context, struct error *error)
{
    const struct change_call *call = context;
    return call->job(&(struct action){store, call->change, error}, call->context);
}

bool change_run(struct exchange *exchange, const json_t *body, enum page_kind kind, change_job *job,
                void *context)
{
    struct change_call call = {.job = job, context};
    struct error error;
    if (!object_text(exchange, body, "by", &call.change.author) ||
        !change_number(exchange, body, "revision", &call.change.revision))
        return false;
    call.change.author = access_proxy_user(exchange) ?: call.change.author;
    int status = writer_run_alone(exchange->server->writer, call_job, &call, &error);
    if (status != MHD_HTTP_CONFLICT)
        return exchange_accept(exchange, status, &error);
    answer_stale(exchange, kind, call.change.revision.value, error.message);
    return false;
}

struct undo_request {
    const char *cluster_id, *host;
    struct maybe entry;
};

static int undo(struct action *action, void *context)
{
    const struct undo_request *request = context;
    return action_undo(action, request->cluster_id, request->host, request->entry.value);
}

bool change_undo(struct exchange *exchange, enum page_kind kind)
{
    GUARD(json_decref) json_t *body = change_body(exchange, CHANGE_KEYS("change"));
    struct undo_request request = {0};
    *(kind == PAGE_HOST ? &request.host : &request.cluster_id) = exchange->name;
    return body && change_number(exchange, body, "change", &request.entry) &&
           change_run(exchange, body, kind, undo, &request);
}
