#include "server/http/exchange.h"

#include "base/text.h"
#include "net/url.h"
#include "server/http/mount.h"

#include <inttypes.h>
#include <unistd.h>

static const char *decode(struct arena *arena, char *text)
{
    for (char *plus = text; (plus = strchr(plus, '+'));)
        *plus = ' ';
    const char *decoded = url_decode(arena, text, strlen(text));
    return utf8_copy(arena, decoded, strlen(decoded));
}

/* `?time=$(date -Is)` leaves the plus of the zone unescaped, and so it arrives as a space. */
static const char *with_zone_mended(struct arena *arena, const char *key, const char *value)
{
    const char *clock = strchr(value, ':'), *space = clock ? strrchr(clock, ' ') : NULL;
    int64_t time;
    if (!space || !text_among(key, (const char *const[]){"time", "modified", "since", "until", NULL}) ||
        time_parse(value, &time, NULL))
        return value;
    char *mended = arena_copy(arena, value);
    mended[space - value] = '+';
    return time_parse(mended, &time, NULL) ? mended : value;
}

bool parameters_parse(struct arena *arena, const char *text, parameter_list *parameters)
{
    char *rest = arena_copy(arena, text);
    for (char *value; (value = strsep(&rest, "&"));) {
        char *key = strsep(&value, "=");
        if (parameters->count == MOST_PARAMETERS)
            return false;
        const char *name = decode(arena, key);
        if (*name)
            *vector_add(parameters) =
                (struct attribute){name, value ? with_zone_mended(arena, name, decode(arena, value)) : ""};
    }
    return true;
}

const char *parameter(const parameter_list *parameters, const char *name)
{
    const char *value = NULL;
    FOR_EACH (each, parameters)
        if (!strcmp(each->key, name))
            value = each->value;
    return value && *value ? value : NULL;
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

int exchange_socket(const struct exchange *exchange)
{
    return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

bool exchange_only_reads(const struct exchange *exchange)
{
    return !strcmp(exchange->method, "GET") || !strcmp(exchange->method, "HEAD");
}

const char *exchange_website(struct exchange *exchange)
{
    const struct server *server = exchange->server;
    const char *host = exchange_header(exchange, "Host");
    if (server->url || !host)
        return server->url ?: server->address;
    bool secure = server->options->key || text_equal(exchange_header(exchange, "X-Forwarded-Proto"), "https");
    return arena_format(&exchange->arena, "%s://%s", secure ? "https" : "http", host);
}

bool query_integer(struct exchange *exchange, const char *name, int64_t least, int64_t most, int64_t *value)
{
    const char *text = parameter(&exchange->query, name);
    return !text || (text_to_integer(text, value) && *value >= least && *value <= most) ||
           refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s needs a number from %" PRId64 " to %" PRId64, name,
                  least, most);
}

bool query_time(struct exchange *exchange, const char *name, struct maybe *value)
{
    const char *text = parameter(&exchange->query, name);
    struct error error;
    int64_t time;
    if (!text)
        return true;
    if (!time_parse_or_ago(text, &time, &error))
        return refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s: %s", name, error.message);
    *value = known(time);
    return true;
}

json_t *exchange_object(struct exchange *exchange)
{
    json_error_t fault;
    GUARD(json_decref) json_t *object = json_loads(text_skip_bom(buffer_text(&exchange->text)), 0, &fault);
    if (json_is_object(object))
        return TAKE(object);
    refuse(exchange, MHD_HTTP_BAD_REQUEST, "the body must be a JSON object%s%s", object ? "" : ": ",
           object ? "" : fault.text);
    return NULL;
}

bool object_text(struct exchange *exchange, const json_t *object, const char *key, const char **value)
{
    const json_t *item = json_object_get(object, key);
    *value = json_string_value(item);
    return !item || *value || json_is_null(item) ||
           refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s must be text", key);
}

bool object_texts(struct exchange *exchange, const json_t *object, const char *key, text_list *texts)
{
    const json_t *list = json_object_get(object, key);
    bool fit = json_is_array(list) && json_array_size(list) <= MOST_TEXTS;
    for (size_t i = 0; fit && i < json_array_size(list); i++)
        fit = (*vector_add(texts) = json_string_value(json_array_get(list, i))) != NULL;
    return fit ||
           refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s must be an array of at most %d texts", key, MOST_TEXTS);
}

bool object_has_only(struct exchange *exchange, const json_t *object, const char *const *keys)
{
    FOR_EACH_KEY (key, value, object)
        if (!text_among(key, keys))
            return refuse(exchange, MHD_HTTP_BAD_REQUEST, "the key '%s' means nothing here", key);
    return true;
}

static void answer(struct exchange *exchange, unsigned status, const char *type,
                   struct MHD_Response *response, uint64_t size)
{
    if (!response)
        _exit(EXIT_OUT_OF_MEMORY);
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    exchange->status = status;
    exchange->response = response;
    exchange->response_size = size;
    answer_header(exchange, "Content-Type", type);
}

void answer_bytes(struct exchange *exchange, unsigned status, const char *type, const void *bytes,
                  size_t size)
{
    if (text_starts_with(type, "text/html"))
        bytes = mount_rewrite_page(exchange, bytes, &size);
    answer(exchange, status, type,
           MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY), size);
}

void answer_json(struct exchange *exchange, unsigned status, json_t *value)
{
    GUARD(free) char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    char *line = must_format("%s\n", text ?: "null");
    size_t size = strlen(line);
    json_decref(value);
    exchange->refusal = status >= MHD_HTTP_BAD_REQUEST ? arena_copy(&exchange->arena, line) : NULL;
    answer(exchange, status, "application/json",
           MHD_create_response_from_buffer(size, line, MHD_RESPMEM_MUST_FREE), size);
}

void answer_file(struct exchange *exchange, int fd, uint64_t size)
{
    answer(exchange, MHD_HTTP_OK, "application/octet-stream", MHD_create_response_from_fd64(size, fd), size);
}

void answer_redirect(struct exchange *exchange, const char *location)
{
    answer_bytes(exchange, MHD_HTTP_SEE_OTHER, "text/plain", "", 0);
    answer_header(exchange, "Location", location);
}

bool refuse(struct exchange *exchange, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *words = arena_vformat(&exchange->arena, format, arguments);
    va_end(arguments);
    answer_json(exchange, status, json_pack("{ss}", "error", utf8_copy(&exchange->arena, words, 2 * KIB)));
    return false;
}

void exchange_log(const struct exchange *exchange, const struct error *fault)
{
    server_log(exchange->server, "%s %s: %s", exchange->method, exchange->path, fault->message);
}

bool answer_fault(struct exchange *exchange, const struct error *error)
{
    exchange_log(exchange, error);
    return refuse(exchange, MHD_HTTP_INTERNAL_SERVER_ERROR, "%s", error->message);
}

bool exchange_accept(struct exchange *exchange, int status, const struct error *error)
{
    if (status == MHD_HTTP_INTERNAL_SERVER_ERROR)
        return answer_fault(exchange, error);
    return !status || refuse(exchange, (unsigned)status, "%s", error->message);
}

void answer_result(struct exchange *exchange, json_t *value, const struct error *error)
{
    if (value)
        answer_json(exchange, MHD_HTTP_OK, value);
    else
        answer_fault(exchange, error);
}

void answer_header(struct exchange *exchange, const char *name, const char *value)
{
    if (text_equal(name, "Location"))
        value = arena_format(&exchange->arena, "%s%s", mount_path(exchange), value);
    MHD_add_response_header(exchange->response, name, value);
}

void answer_as_download(struct exchange *exchange, const char *name)
{
    answer_header(exchange, "Content-Disposition",
                  arena_format(&exchange->arena, "attachment; filename=\"%s\"", name));
}

bool exchange_borrow_table(struct exchange *exchange)
{
    struct error error;
    if (!exchange->table)
        exchange->table = shared_table_borrow(exchange->server->table, exchange->reader, &error);
    return exchange->table || answer_fault(exchange, &error);
}
