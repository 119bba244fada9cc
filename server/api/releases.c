/* /api/v1/releases: the list, a comparison, and which builds a release has. */
#include "triage/releases.h"
#include "base/text.h"
#include "ingest/symbols/build_id.h"
#include "server/api/parts.h"
#include "server/api/routes.h"
#include "server/work/writer.h"
#include "triage/comparison.h"

void get_releases(struct exchange *exchange)
{
    GUARD(vector_release) member_list members = {0};
    struct crash_filter filter;
    struct error error;
    if (!query_filter(exchange, &filter) || !exchange_select(exchange, &filter, &members))
        return;
    json_t *releases = releases_of(exchange->reader, exchange->table, &members, &error);
    answer_result(exchange, json_pack("{so}", "releases", releases), &error);
}

void get_comparison(struct exchange *exchange)
{
    const char *old = parameter(&exchange->query, "old"), *new = parameter(&exchange->query, "new");
    GUARD(vector_release) member_list members = {0};
    struct crash_filter filter;
    struct error error;
    struct paging paging;
    bool is_unknown;
    if (!old || !new) {
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "name two releases, as ?old=2.3&new=2.4");
        return;
    }
    if (!query_filter(exchange, &filter) || !query_paging(exchange, &paging) ||
        !exchange_select(exchange, &filter, &members))
        return;
    struct comparison_request request = {old, new, (size_t)paging.offset, (size_t)paging.limit};
    json_t *comparison =
        releases_compare(exchange->reader, exchange->table, &members, request, &is_unknown, &error);
    if (is_unknown)
        refuse(exchange, MHD_HTTP_NOT_FOUND, "%s", error.message);
    else
        answer_result(exchange, comparison, &error);
}

struct release_builds {
    const char *release;
    const text_list *build_ids;
    bool replace;
    json_t *kept;
};

static int name_builds(struct store *store, void *context, struct error *error)
{
    struct release_builds *builds = context;
    builds->kept = release_name_builds(store, builds->release, builds->build_ids, builds->replace, error);
    return builds->kept ? 0 : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static bool read_builds(struct exchange *exchange, const json_t *body, text_list *ids)
{
    if (!object_texts(exchange, body, "build_ids", ids))
        return false;
    FOR_EACH (id, ids) {
        *id = text_lower(arena_copy(&exchange->arena, *id));
        if (!is_build_id(*id))
            return refuse(exchange, MHD_HTTP_BAD_REQUEST, "'%.80s' is not a build id", *id);
    }
    return true;
}

void put_release(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = exchange_object(exchange);
    GUARD(vector_release) text_list ids = {0};
    struct release_builds builds = {.build_ids = &ids,
                                    .replace = json_is_true(json_object_get(body, "replace"))};
    struct error error;
    if (!body ||
        !object_has_only(exchange, body, (const char *const[]){"release", "build_ids", "replace", NULL}) ||
        !object_text(exchange, body, "release", &builds.release) || !read_builds(exchange, body, &ids))
        return;
    if (!release_check(builds.release, &error)) {
        refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s", error.message);
        return;
    }
    bool stored = !writer_run_alone(exchange->server->writer, name_builds, &builds, &error);
    GUARD(json_decref) json_t *answer = json_pack("{ss so}", "release", builds.release, "kept", builds.kept);
    answer_result(exchange, stored ? TAKE(answer) : NULL, &error);
}
