/* Prometheus's HTTP API, and the names by which it knows hosts. */
#include "base/text.h"
#include "ingest/samples/prometheus/prometheus.h"
#include "net/url.h"

#include <inttypes.h>

static bool prepare(struct service *service, struct call *call, UNUSED struct error *error)
{
    const struct prometheus *server = (const struct prometheus *)service;
    call->url = arena_format(&call->arena, "%s/api/v1/%s?%s", server->url, call->key, call->query);
    if (server->token)
        *vector_add(&call->headers) = arena_format(&call->arena, "Authorization: Bearer %s", server->token);
    return true;
}

static void advise(const struct service *service UNUSED, struct error *advice)
{
    error_set(advice, "set PROMETHEUS_TOKEN, or put a user and a password in the URL");
}

json_t *prometheus_get(struct prometheus *server, const char *path, const char *query, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    server->service.name = "";
    server->service.advise = advise;
    server->service.prepare = prepare;
    GUARD(request_free)
    struct request *request =
        http_get(server->http, &(struct request_options){&server->service, path, query});
    bool came = http_finish(request, error);
    GUARD(json_decref)
    json_t *answer = came ? json_loadb(buffer_text(&request->body), request->body.size, 0, NULL) : NULL;
    if (text_equal(json_member_text(answer, "status"), "success") && json_object_get(answer, "data"))
        return json_incref(json_object_get(answer, "data"));
    if (came)
        error_set(error, "the answer is not Prometheus's; give the URL that comes before /api/v1");
    error_prefix(error, "%s/api/v1/%s", url_without_secrets(&arena, server->url), path);
    return NULL;
}

/* An address has no parts. */
static const char *stem_of(struct arena *arena, const char *name)
{
    return name[strspn(name, DECIMAL_DIGITS ".")] ? arena_copy_span(arena, name, strcspn(name, ".")) : name;
}

static json_t *member_or(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, make());
    return json_object_get(object, key);
}

static void note_target(struct prometheus *server, json_t *table, const char *name, json_t *target)
{
    GUARD(arena_release) struct arena arena = {0};
    if (!name || !json_is_string(target))
        return;
    name = text_lower(arena_copy(&arena, without_port(&arena, name)));
    json_t *targets = member_or(table, name, json_array);
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (json_equal(json_array_get(targets, i), target))
            return;
    json_array_append(targets, target);
    json_object_set_new_nocheck(member_or(server->by_stem, stem_of(&arena, name), json_object), name,
                                json_null());
}

bool prometheus_list_targets(struct prometheus *server, int64_t since, int64_t until, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *span = arena_format(&arena, "start=%" PRId64 "&end=%" PRId64, since / SECOND, until / SECOND);
    GUARD(json_decref)
    json_t *values =
        prometheus_get(server, arena_format(&arena, "label/%s/values", server->label), span, error);
    GUARD(json_decref)
    json_t *unames =
        values ? prometheus_get(server, "series",
                                arena_format(&arena, "match%%5B%%5D=" UNAME_METRIC "&%s", span), error)
               : NULL;
    FOR_EACH_ITEM (item, values)
        note_target(server, server->targets, json_string_value(item), item);
    FOR_EACH_ITEM (item, unames)
        note_target(server, server->by_uname, json_member_text(item, "nodename"),
                    json_object_get(item, server->label));
    return unames != NULL;
}

const char *prometheus_name_of(const struct prometheus *server, const char *host)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *name = text_lower(arena_copy(&arena, host)), *stem = stem_of(&arena, name), *found = NULL;
    json_t *namesakes = json_object_get(server->by_stem, stem);
    FOR_EACH_KEY (key, value, namesakes) {
        if (!strcmp(key, name))
            return key;
        if (!strcmp(key, stem) || (!strcmp(name, stem) && json_object_size(namesakes) == 1))
            found = key;
    }
    return found;
}
