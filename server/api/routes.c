#include "server/api/routes.h"

#include "base/text.h"
#include "epidemiology/table/filter.h"

#define API "/api/v1"
#define UPLOAD "PUT POST"
#define RECEIPT "baseline records backfill"
#define PAGING "limit offset"

// clang-format off
static const struct route ROUTES[] = {
    {UPLOAD, API "/cores/*", put_cores, ROLE_UPLOAD, "name source host time cpu cpu_model label modified " RECEIPT, BODY_FILE},
    {UPLOAD, API "/records/*", put_records, ROLE_UPLOAD, RECEIPT, BODY_ROWS},
    {UPLOAD, API "/samples/*", put_samples, ROLE_UPLOAD, "", BODY_ROWS},
    {UPLOAD, API "/inventory/*", put_inventory, ROLE_UPLOAD, "mode", BODY_ROWS},
    {"POST", API "/symbols/find", find_symbols, ROLE_UPLOAD, "", BODY_JSON},
    {UPLOAD, API "/symbols/*", put_symbols, ROLE_UPLOAD, "", BODY_FILE},
    {"POST", API "/releases", put_release, ROLE_UPLOAD, "", BODY_JSON},
    {"POST", API "/inputs/find", find_inputs, ROLE_UPLOAD, "", BODY_JSON, .reads = true},
    {"POST", API "/polls", put_poll, ROLE_UPLOAD, "", BODY_JSON},

    {"GET", API "/overview", get_overview, ROLE_READ, "", .reads = true},
    {"GET", API "/digest", get_digest, ROLE_READ, "since", .reads = true},
    {"GET", API "/labels", get_labels, ROLE_READ, "", .reads = true, .filters = true},
    {"GET", API "/releases", get_releases, ROLE_READ, "", .reads = true, .filters = true},
    {"GET", API "/releases/compare", get_comparison, ROLE_READ, "old new " PAGING, .reads = true, .filters = true},
    {"GET", API "/search", get_search, ROLE_READ, "q limit", .reads = true},
    {"GET", API "/sources", get_sources, ROLE_READ, "", .reads = true},
    {"GET", API "/failures", get_failures, ROLE_READ, PAGING, .reads = true},
    {"GET", API "/symbols/missing", get_missing_symbols, ROLE_READ, "", .reads = true},
    {"GET", API "/clusters", get_clusters, ROLE_READ, PAGING, .reads = true, .filters = true},
    {"POST", API "/clusters/*/merge", put_merge, ROLE_FULL, "", BODY_JSON, .reads = true},
    {"POST", API "/clusters/*/split", put_split, ROLE_FULL, "", BODY_JSON, .reads = true},
    {"POST", API "/clusters/*/undo", put_cluster_undo, ROLE_FULL, "", BODY_JSON, .reads = true},
    {"GET", API "/clusters/*", get_cluster, ROLE_READ, "", .reads = true},
    {"PATCH POST", API "/clusters/*", put_decision, ROLE_FULL, "", BODY_JSON, .reads = true},
    {"GET", API "/crashes", get_crashes, ROLE_READ, "limit before", .reads = true, .filters = true},
    {"GET", API "/crashes/*/specimen", get_specimen, ROLE_FULL, "", .reads = true},
    {"GET", API "/crashes/*", get_crash, ROLE_READ, "", .reads = true},
    {"GET", API "/hosts", get_hosts, ROLE_READ, "verdict mark " PAGING, .reads = true, .filters = true},
    {"POST", API "/hosts/*/mark", put_mark, ROLE_FULL, "", BODY_JSON, .reads = true},
    {"POST", API "/hosts/*/undo", put_host_undo, ROLE_FULL, "", BODY_JSON, .reads = true},
    {"GET", API "/hosts/*", get_host, ROLE_READ, "", .reads = true},
    {"GET", API "/sql", get_sql, ROLE_READ, "q format"},
    {"POST", API "/sql", post_sql, ROLE_READ, "format", BODY_JSON},
    {"GET", API "/study", get_study, ROLE_READ, "where", .reads = true, .filters = true},

    {"GET", "/buildid/*", get_debuginfod, ROLE_READ},
    {"GET", "/healthz", get_health, ROLE_NONE},
    {"GET", "/metrics", get_metrics, ROLE_READ, .reads = true},

    /* The pages decide for themselves who may see them. */
    {"POST", "/sign-in", sign_in, ROLE_NONE, NULL, BODY_FORM},
    {"POST", "/sign-out", sign_out, ROLE_NONE, NULL, BODY_FORM},
    {"POST", "/clusters/*", post_form, ROLE_NONE, NULL, BODY_FORM},
    {"POST", "/hosts/*", post_form, ROLE_NONE, NULL, BODY_FORM},
    {"GET", "/*", get_page, ROLE_NONE},
};
// clang-format on

static bool has_word(const char *words, const char *word)
{
    for (size_t length; (length = strcspn(words, " ")); words += length + !!words[length])
        if (length == strlen(word) && !strncmp(words, word, length))
            return true;
    return false;
}

/* What the * stands for; NULL if the path is another. */
static const char *match(struct arena *arena, const char *pattern, const char *path)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(pattern, path) ? NULL : "";
    size_t head = star - pattern, tail = strlen(star + 1), length = strlen(path);
    if (!tail && length == head - 1 && !strncmp(pattern, path, length))
        return "";
    if (length < head + tail || strncmp(pattern, path, head) || !text_ends_with(path, star + 1))
        return NULL;
    return arena_copy_span(arena, path + head, length - head - tail);
}

bool route_find(struct exchange *exchange)
{
    const char *method = exchange_only_reads(exchange) ? "GET" : exchange->method, *allowed = "";
    bool is_api = text_starts_with(exchange->path, "/api/");
    for (const struct route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES); route++) {
        if (is_api != text_starts_with(route->pattern, API) ||
            !(exchange->name = match(&exchange->arena, route->pattern, exchange->path)))
            continue;
        if (has_word(route->methods, method))
            return (exchange->route = route);
        char *methods = arena_copy(&exchange->arena, route->methods);
        for (const char *other; (other = strsep(&methods, " "));)
            if (!strstr(allowed, other))
                allowed = arena_format(&exchange->arena, "%s%s%s", allowed, *allowed ? ", " : "", other);
    }
    if (!*allowed)
        return refuse(exchange, MHD_HTTP_NOT_FOUND, "the API has no route %s", exchange->path);
    refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "%s takes %s%s", exchange->path, allowed,
           is_api ? "" : "; the API is under " API);
    answer_header(exchange, "Allow", allowed);
    return false;
}

/* A misspelt filter or fact must not pass for none. */
bool route_check_query(struct exchange *exchange)
{
    const char *known = exchange->route->parameters;
    for (const struct filter_kind *kind = FILTER_KINDS; exchange->route->filters && kind->name; kind++)
        known = arena_format(&exchange->arena, "%s%s%s", known, *known ? " " : "", kind->name);
    FOR_EACH (each, &exchange->query)
        if (known && !has_word(known, each->key))
            return refuse(exchange, MHD_HTTP_BAD_REQUEST, "no parameter '%s' here; this route takes %s",
                          each->key, *known ? known : "none");
    return true;
}

uint64_t route_body_limit(const struct exchange *exchange)
{
    static const uint64_t LIMITS[] = {[BODY_FORM] = 64 * KIB, [BODY_JSON] = 4 * MIB, [BODY_ROWS] = GIB};
    return exchange->route->body == BODY_FILE ? exchange->server->options->upload_limit
                                              : LIMITS[exchange->route->body];
}
