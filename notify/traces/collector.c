#include "notify/traces/collector.h"

#include "base/system/environment.h"
#include "base/text.h"
#include "base/time.h"
#include "net/http.h"
#include "net/url.h"

#include <strings.h>
#include <zlib.h>

struct collector {
    struct arena arena;
    const char *name; /* for messages */
    struct http *http;
    struct http_message message; /* all but the body */
    json_t *resource;
    bool gzip;
};

/* The variable for traces wins over the one for every signal. */
static const char *option(struct arena *arena, const char *name)
{
    return setting(arena, arena_format(arena, "OTEL_EXPORTER_OTLP_TRACES_%s", name),
                   arena_format(arena, "OTEL_EXPORTER_OTLP_%s", name), NULL);
}

bool collector_is_named(void)
{
    GUARD(arena_release) struct arena arena = {0};
    return option(&arena, "ENDPOINT") &&
           strcasecmp(setting(&arena, "OTEL_SDK_DISABLED", NULL) ?: "", "true") &&
           strcasestr(setting(&arena, "OTEL_TRACES_EXPORTER", NULL) ?: "otlp", "otlp");
}

/* "key=value,key=value", with percent-encoded values. */
static bool read_pairs(struct arena *arena, const char *text, json_t *pairs)
{
    char *rest = arena_copy(arena, text);
    for (char *pair; (pair = strsep(&rest, ","));) {
        const char *key = text_trim(strsep(&pair, "="));
        if (!pair && !*key)
            continue;
        if (!pair)
            return false;
        const char *value = text_trim(pair);
        if (!*key || json_object_set_new(pairs, key, json_string(url_decode(arena, value, strlen(value)))))
            return false;
    }
    return true;
}

static bool read_headers(struct collector *collector, struct error *error)
{
    GUARD(json_decref) json_t *pairs = json_object();
    bool sound = read_pairs(&collector->arena, option(&collector->arena, "HEADERS"), pairs);
    FOR_EACH_KEY (name, value, pairs) {
        const char *line = arena_format(&collector->arena, "%s: %s", name, json_string_value(value));
        sound &= !strpbrk(line, "\r\n");
        *vector_add(&collector->message.headers) = line;
    }
    if (collector->gzip)
        *vector_add(&collector->message.headers) = "Content-Encoding: gzip";
    return sound || failure(error, "OTEL_EXPORTER_OTLP_HEADERS must be NAME=VALUE,NAME=VALUE on one line");
}

static bool read_resource(struct collector *collector, struct error *error)
{
    struct arena *arena = &collector->arena;
    const char *service = setting(arena, "OTEL_SERVICE_NAME", NULL);
    if (!read_pairs(arena, setting(arena, "OTEL_RESOURCE_ATTRIBUTES", NULL), collector->resource))
        return failure(error, "OTEL_RESOURCE_ATTRIBUTES must be KEY=VALUE,KEY=VALUE");
    return !service || !json_object_set_new(collector->resource, "service.name", json_string(service)) ||
           failure(error, "OTEL_SERVICE_NAME is not UTF-8");
}

static bool read_transport(struct collector *collector, struct error *error)
{
    struct arena *arena = &collector->arena;
    int64_t timeout;
    if (!strcasecmp(option(arena, "PROTOCOL") ?: "", "grpc"))
        return failure(error, "spans go over HTTP and not gRPC; set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to "
                              "http/json, and the endpoint to the collector's HTTP port (4318)");
    if (!text_to_integer(option(arena, "TIMEOUT") ?: "10000", &timeout) || timeout < 0 || timeout > INT32_MAX)
        return failure(error, "OTEL_EXPORTER_OTLP_TIMEOUT must be a number of milliseconds");
    collector->message.timeout = timeout * (SECOND / 1000);
    collector->message.authorities = option(arena, "CERTIFICATE");
    collector->message.certificate = option(arena, "CLIENT_CERTIFICATE");
    collector->message.key = option(arena, "CLIENT_KEY");
    collector->gzip = !strcasecmp(option(arena, "COMPRESSION") ?: "", "gzip");
    return true;
}

static const char *endpoint(struct arena *arena)
{
    const char *whole = setting(arena, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", NULL);
    const char *base = option(arena, "ENDPOINT") ?: "";
    const char *query = strchrnul(base, '?');
    const char *path = url_without_final_slash(arena, arena_copy_span(arena, base, query - base));
    return whole ?: arena_format(arena, "%s/v1/traces%s", path, query);
}

struct collector *collector_new(struct error *error)
{
    GUARD(collector_free) struct collector *collector = NEW(struct collector);
    collector->message.url = endpoint(&collector->arena);
    if (!is_web_url(collector->message.url))
        return error_set(error, "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318"),
               NULL;
    collector->name = url_without_secrets(&collector->arena, collector->message.url);
    collector->resource = json_object();
    collector->http = http_new((struct http_options){0});
    bool sound =
        read_transport(collector, error) && read_headers(collector, error) && read_resource(collector, error);
    return sound ? TAKE(collector) : NULL;
}

void collector_free(struct collector *collector)
{
    if (!collector)
        return;
    http_free(collector->http);
    vector_release(&collector->message.headers);
    json_decref(collector->resource);
    arena_release(&collector->arena);
    free(collector);
}

const json_t *collector_resource(const struct collector *collector)
{
    return collector->resource;
}

static char *gzipped(const char *bytes, size_t *size)
{
    enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = *size};
    if (deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, MEMORY_LEVEL, Z_DEFAULT_STRATEGY))
        exit(EXIT_OUT_OF_MEMORY);
    stream.avail_out = deflateBound(&stream, *size);
    char *out = must_allocate(stream.avail_out, 1);
    stream.next_out = (Bytef *)out;
    deflate(&stream, Z_FINISH);
    *size = stream.total_out;
    deflateEnd(&stream);
    return out;
}

/* Protobuf's JSON allows a 64-bit number both bare and in quotes. */
static int64_t rejected_spans(const struct buffer *text)
{
    GUARD(json_decref) json_t *answer = json_loads(buffer_text(text), 0, NULL);
    const json_t *count = json_object_get(json_object_get(answer, "partialSuccess"), "rejectedSpans");
    int64_t quoted;
    return text_to_integer(json_string_value(count) ?: "", &quoted) ? quoted : json_integer_value(count);
}

static const char *advice_for(long status)
{
    if (status == 401 || status == 403)
        return "; check OTEL_EXPORTER_OTLP_HEADERS";
    if (status == 404)
        return "; check OTEL_EXPORTER_OTLP_ENDPOINT";
    return status == 415 ? "; it must accept OTLP as JSON" : "";
}

/* The answer's own words are left out, since a server may echo the request's headers. */
static struct posting judge_answer(const struct collector *collector, const struct request *answer)
{
    long status = answer->reply.status;
    if (status / 100 == 2)
        return (struct posting){POST_TAKEN, MAX(0, rejected_spans(&answer->body))};
    bool transient = status == 429 || (status >= 502 && status <= 504);
    struct posting posting = {transient ? POST_FAILED : POST_REFUSED, 0, answer->reply.retry_after};
    error_set(&posting.error, "%s answered %ld%s", collector->name, status, advice_for(status));
    return posting;
}

struct posting collector_post(struct collector *collector, const char *body, size_t size,
                              bool (*goes_on)(void *context), void *context)
{
    GUARD(free) char *packed = collector->gzip ? gzipped(body, &size) : NULL;
    struct http_message message = collector->message;
    message.content_type = "application/json";
    message.bytes = packed ?: body;
    message.size = size;
    message.goes_on = goes_on;
    message.context = context;
    GUARD(request_free) struct request *request = http_send(collector->http, &message);
    if (request->reply.status >= 200)
        return judge_answer(collector, request);
    struct posting posting = {POST_FAILED};
    bool late = !request->done || request->result == CURLE_OPERATION_TIMEDOUT;
    error_set(&posting.error, "%s: %s", collector->name, late ? "no answer in time" : request->error.message);
    return posting;
}
