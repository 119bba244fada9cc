/* Binaries and debug files: in by upload, and out by the debuginfod protocol. */
#include "base/system/file.h"
#include "base/text.h"
#include "ingest/symbols/symbol_store.h"
#include "server/api/routes.h"
#include "server/work/late_symbols.h"
#include "server/work/upload_pool.h"

#include <inttypes.h>

enum { SHORTEST_NAMED_ID = 16 };

static char *in_lower_case(struct arena *arena, const char *text)
{
    return text_lower(arena_copy(arena, text));
}

static json_t *build_json(const char *symbol_store, const char *build_id)
{
    symbol_store_touch(symbol_store, build_id);
    json_t *build = json_pack("{ss sb sb}", "build_id", build_id, "executable",
                              symbol_store_has(symbol_store, build_id, SYMBOL_STORE_EXECUTABLE), "debuginfo",
                              symbol_store_has(symbol_store, build_id, SYMBOL_STORE_DEBUGINFO));
    if (symbol_store_has(symbol_store, build_id, SYMBOL_STORE_DWP))
        json_object_set_new(build, "dwp", json_true());
    return build;
}

static bool store_file(struct exchange *exchange, const struct elf_file *file)
{
    struct server *server = exchange->server;
    const char *name = in_lower_case(&exchange->arena, exchange->name);
    struct error error;
    bool stored;
    if (is_build_id(name) && strlen(name) >= SHORTEST_NAMED_ID && strlen(name) == strlen(file->build_id) &&
        strcmp(name, file->build_id))
        return refuse(exchange, MHD_HTTP_UNPROCESSABLE_CONTENT, "this file's build id is %s, not %s",
                      file->build_id, name);
    bool put = symbol_store_put(server->symbol_store, file, &stored, &error);
    upload_pool_rescan(server->upload_pool);
    if (stored)
        late_symbols_arrived(server->late_symbols, file->build_id);
    if (!put)
        return answer_fault(exchange, &error);
    json_t *answer = build_json(server->symbol_store, file->build_id);
    json_object_set_new(answer, "stored", json_boolean(stored));
    answer_json(exchange, MHD_HTTP_OK, answer);
    return true;
}

void put_symbols(struct exchange *exchange)
{
    struct error error;
    const char *name = in_lower_case(&exchange->arena, exchange->name);
    GUARD(elf_file_close) struct elf_file *file = symbol_store_examine(exchange->spool.path, name, &error);
    if (file)
        store_file(exchange, file);
    else
        refuse(exchange, MHD_HTTP_UNPROCESSABLE_CONTENT, "%s", error.message);
}

void find_symbols(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = exchange_object(exchange);
    GUARD(vector_release) text_list ids = {0};
    if (!body || !object_texts(exchange, body, "build_ids", &ids))
        return;
    json_t *builds = json_array();
    FOR_EACH (id, &ids)
        json_array_append_new(
            builds, build_json(exchange->server->symbol_store, in_lower_case(&exchange->arena, *id)));
    answer_json(exchange, MHD_HTTP_OK, json_pack("{so}", "builds", builds));
}

static const char *path_of(struct exchange *exchange)
{
    char *wanted = in_lower_case(&exchange->arena, exchange->name);
    const char *build_id = strsep(&wanted, "/"), *symbol_store = exchange->server->symbol_store;
    for (enum symbol_store_kind kind = 0; kind < SYMBOL_STORE_KIND_COUNT; kind++)
        if (is_build_id(build_id) && text_equal(wanted, symbol_store_kind_name(kind)))
            return symbol_store_path(&exchange->arena, symbol_store, build_id, kind);
    return NULL;
}

void get_debuginfod(struct exchange *exchange)
{
    const char *path = path_of(exchange);
    struct stat status;
    int fd = path ? file_open_regular(path, &status) : -1;
    if (fd < 0) {
        refuse(exchange, MHD_HTTP_NOT_FOUND, "%s",
               path ? "no such file has been uploaded"
                    : "only /buildid/ID/executable and /buildid/ID/debuginfo are served");
        return;
    }
    answer_file(exchange, fd, status.st_size);
    answer_header(exchange, "X-DEBUGINFOD-SIZE",
                  arena_format(&exchange->arena, "%" PRId64, (int64_t)status.st_size));
}
