/* Chooses the hours to fetch: those around a crash that are not stored yet. */
#include "ingest/samples/prometheus/prometheus.h"

#include "base/text.h"
#include "net/url.h"
#include "schema/history/around.h"

#include <ctype.h>

#define SQL(name) "samples/prometheus/prometheus.sql:" name

#define PATIENCE (2 * MINUTE) /* as long as Prometheus allows a query */
enum { HOURS_A_REQUEST = 3, RETRIES = 2, REACH_HOURS = USUAL_REACH / HOUR };

/* Hours of one host, from `first` up to but not including `end`. */
struct wanted {
    const char *host;
    int64_t first, end;
};
typedef VECTOR(struct wanted) wanted_list;

static bool list_wanted(struct prometheus *server, const struct prometheus_options *options,
                        wanted_list *list, struct error *error)
{
    int64_t now = time_now();
    struct query query =
        query_start(server->import->store, ingest_assets, SQL("crash_hours"),
                    MAX(options->since, USUAL_REACH), MIN(options->until, now + USUAL_REACH));
    for (struct wanted *last = NULL; query_next(&query);) {
        int64_t hour = column_integer(&query, 1);
        if (!last || strcmp(last->host, column_text(&query, 0)) || hour - REACH_HOURS > last->end)
            *(last = vector_add(list)) = (struct wanted){
                arena_copy(&server->service.arena, column_text(&query, 0)), hour - REACH_HOURS};
        last->end = MIN(hour + REACH_HOURS, now / HOUR) + 1;
    }
    return query_finish(&query, error) &&
           (list->count || failure(error, "no stored crash has a host and a time to fetch the history of"));
}

static bool fetch_hours(struct prometheus *server, const char *name, struct wanted hours, struct error *error)
{
    /* What a host calls itself is surer than what it is scraped as. */
    const json_t *own = json_object_get(server->by_uname, name);
    const json_t *targets = own ? own : json_object_get(server->targets, name);
    for (size_t i = 0; hours.first < hours.end && i < json_array_size(targets); i++)
        if (!prometheus_fetch(server, hours.host, json_string_value(json_array_get(targets, i)),
                              own ? name : NULL, hours.first * HOUR, hours.end * HOUR, error))
            return false;
    return true;
}

static bool fetch_wanted(struct prometheus *server, const char *name, const struct wanted *wanted, bool again,
                         struct error *error)
{
    struct wanted run = {wanted->host, wanted->first, wanted->first};
    for (int64_t hour = wanted->first; hour < wanted->end; hour++) {
        int64_t stored;
        struct query query =
            query_start(server->import->store, ingest_assets, SQL("is_stored"), wanted->host, hour);
        if (!query_number(query, &stored, error))
            return false;
        run.end += again || !stored;
        if (run.end > hour && run.end - run.first < HOURS_A_REQUEST)
            continue;
        if (!fetch_hours(server, name, run, error))
            return false;
        run.first = run.end = hour + 1;
    }
    return fetch_hours(server, name, run, error);
}

static bool fetch_all(struct prometheus *server, struct prometheus_options *options, struct error *error)
{
    GUARD(vector_release) wanted_list list = {0};
    if (!list_wanted(server, options, &list, error))
        return false;
    int64_t first = INT64_MAX, end = 0;
    FOR_EACH (wanted, &list) {
        first = MIN(first, wanted->first);
        end = MAX(end, wanted->end);
    }
    if (!prometheus_list_targets(server, first * HOUR, end * HOUR, error))
        return false;
    FOR_EACH (wanted, &list) {
        const char *name = prometheus_name_of(server, wanted->host);
        if (wanted == list.items || strcmp(wanted[-1].host, wanted->host))
            ++*(name ? &options->found : &options->unknown);
        if (!name)
            snprintf(options->example, sizeof options->example, "%s", wanted->host);
        else if (!fetch_wanted(server, name, wanted, options->again, error))
            return false;
    }
    return true;
}

bool prometheus_check_url(const char *url, struct error *error)
{
    return (is_web_url(url) && !strpbrk(url, "?#")) ||
           failure(error, "--prometheus needs a URL such as http://prometheus:9090, with no query");
}

static bool check_server(const struct prometheus *server, struct error *error)
{
    if (!prometheus_check_url(server->url, error))
        return false;
    if (!text_is_made_of(server->label, ASCII_LETTERS DECIMAL_DIGITS "_"))
        return failure(error, "--host-label: '%s' is not the name of a label", server->label);
    for (const char *at = server->token; at && *at; at++)
        if (!isgraph((unsigned char)*at))
            return failure(error, "PROMETHEUS_TOKEN must be one word");
    return true;
}

bool import_prometheus(struct sample_import *import, struct prometheus_options *options, struct error *error)
{
    GUARD(http_free) struct http *http = http_new((struct http_options){RETRIES, PATIENCE});
    GUARD(json_decref) json_t *targets = json_object();
    GUARD(json_decref) json_t *by_uname = json_object();
    GUARD(json_decref) json_t *by_stem = json_object();
    struct prometheus server = {.import = import,
                                .http = http,
                                .label = import->host_label ?: "instance",
                                .targets = targets,
                                .by_uname = by_uname,
                                .by_stem = by_stem};
    server.url = url_without_final_slash(&server.service.arena, options->url);
    server.token = setting(&server.service.arena, "PROMETHEUS_TOKEN", NULL);
    bool done = check_server(&server, error) && fetch_all(&server, options, error);
    arena_release(&server.service.arena);
    return sample_import_flush(import, done ? error : NULL) && done;
}
