/* Uploads of cores, which are analyzed here. */
#include "base/system/file.h"
#include "ingest/symbols/symbol_store.h"
#include "net/url.h"
#include "record/facts/collectors.h"
#include "server/api/routes.h"
#include "server/intake/receipt.h"
#include "server/work/late_symbols.h"
#include "server/work/upload_pool.h"

#include <fcntl.h>

static bool add_fact(struct exchange *exchange, struct facts *facts, const struct attribute *given)
{
    const char *key = given->key, *value = given->value;
    struct error error;
    if (!strcmp(key, "label")) {
        if (!(value = strchr(value, '=')))
            return refuse(exchange, MHD_HTTP_BAD_REQUEST, "label needs KEY=VALUE, not '%s'", given->value);
        key = arena_copy_span(&exchange->arena, given->value, value++ - given->value);
    } else if (!fact_is_field(key)) {
        return true;
    }
    return facts_add(facts, ORIGIN_FLAG, key, value, &error) ||
           refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s: %s", given->key, error.message);
}

static struct input *input_of(struct exchange *exchange)
{
    struct arena *arena = &exchange->arena;
    const char *name = parameter(&exchange->query, "name") ?: *exchange->name ? exchange->name : "core";
    const char *source = parameter(&exchange->query, "source") ?: arena_format(arena, "upload:%s", name);
    struct maybe modified = known(time_now());
    if (!query_time(exchange, "modified", &modified))
        return NULL;
    GUARD(input_free)
    struct input *input = input_new(is_url(source) ? url_without_secrets(arena, source) : source);
    input->location = exchange->spool.path;
    input->version.size = known((int64_t)exchange->spool.size);
    facts_offer_time(&input->facts, ORIGIN_FILE_TIME, modified.value);
    facts_from_name(&input->facts, name);
    FOR_EACH (given, &exchange->query)
        if (!add_fact(exchange, &input->facts, given))
            return NULL;
    return TAKE(input);
}

static const char *why_no_crash(const struct result *result)
{
    if (!result->input->version.size.value)
        return "the body is empty; send the file as 'curl -T FILE' does";
    if (result->form == FORM_BINARY)
        return "this is a binary, not a core; binaries go to /api/v1/symbols";
    return form_is_streamed(result->form) ? "there is no core in it"
                                          : "this is not a core, nor an archive or a report that holds one";
}

static struct timespec changed_at(const char *folder)
{
    struct stat status;
    return stat(folder, &status) ? (struct timespec){0} : status.st_mtim;
}

/* A child puts the binaries of an archive into the symbol store, and each new build changes that folder's
 * time. */
static void announce_binaries(struct server *server, const struct result *result, struct timespec before)
{
    struct timespec after = changed_at(server->symbol_store);
    if (!form_is_streamed(result->form) || !memcmp(&before, &after, sizeof after))
        return;
    upload_pool_rescan(server->upload_pool);
    FOR_EACH (finding, &result->findings)
        FOR_EACH (module, &finding->record->modules)
            if (module->symbols && symbol_store_improves(server->symbol_store, module->build_id, true))
                late_symbols_arrived(server->late_symbols, module->build_id);
}

/* Its size and its start, which in a core has the notes of its process. */
static uint64_t hash_contents(const struct spool *spool)
{
    char head[16 * KIB];
    GUARD(close) int fd = open(spool->path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd_read_at(fd, head, sizeof head, 0);
    return stamp_number(hash_bytes(head, (size_t)MAX(got, 0)), spool->size) | 1;
}

void put_cores(struct exchange *exchange)
{
    GUARD(receipt_release) struct receipt receipt = {0};
    struct input *input = receipt_open(&receipt, exchange) ? input_of(exchange) : NULL;
    if (!input)
        return;
    struct timespec before = changed_at(exchange->server->symbol_store);
    struct result *result = upload_pool_analyze(exchange->server->upload_pool, input);
    if (!result) {
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the service is stopping");
        return;
    }
    announce_binaries(exchange->server, result, before);
    bool has_crashes = result->findings.count > 0;
    if (!has_crashes && !result->failures.count)
        result_add_failure(result, result->input->source, why_no_crash(result), false);
    vector_add(&receipt.parcels)->parcel =
        (struct parcel){result, .contents = hash_contents(&exchange->spool)};
    if (!receipt_store(&receipt))
        return;
    json_t *answer = receipt_json(&receipt);
    if (!has_crashes)
        json_object_set(answer, "error", json_object_get(json_array_get(receipt.failures, 0), "reason"));
    answer_json(exchange,
                has_crashes               ? MHD_HTTP_OK
                : receipt.lasting_failure ? MHD_HTTP_UNPROCESSABLE_CONTENT
                                          : MHD_HTTP_SERVICE_UNAVAILABLE,
                answer);
}
