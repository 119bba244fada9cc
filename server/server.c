#include "server/server.h"

#include "base/stop.h"
#include "base/system/file.h"
#include "base/text.h"
#include "ingest/symbols/symbol_store.h"
#include "net/url.h"
#include "server/http/daemon.h"
#include "server/http/mount.h"
#include "server/http/sessions.h"
#include "server/http/spool.h"
#include "server/http/throttle.h"
#include "server/http/watchdog.h"
#include "server/inquiry/inquiry.h"
#include "server/work/background.h"
#include "server/work/late_symbols.h"
#include "server/work/readers.h"
#include "server/work/upload_pool.h"
#include "server/work/writer.h"

#include <link.h>
#include <malloc.h>
#include <openssl/rand.h>
#include <signal.h>
#include <unistd.h>

#define TICK (SECOND / 20)
#define TIME_TO_FINISH (10 * SECOND)

void server_log(const struct server *server, const char *format, ...)
{
    GUARD(arena_release) struct arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    server->options->log(arena_vformat(&arena, format, arguments));
    va_end(arguments);
}

void server_note_job(const struct server *server, enum service_job job, const char *problem)
{
    if (health_note(job, problem))
        server_log(server, "%s: %s", job_name(job), problem ?: "all is well again");
}

static bool check_tokens(const char *const *tokens, struct error *error)
{
    if (!tokens[ROLE_FULL] && (tokens[ROLE_READ] || tokens[ROLE_UPLOAD]))
        return failure(error, "EPICORE_READ_TOKEN and EPICORE_UPLOAD_TOKEN need EPICORE_TOKEN to be set too");
    for (enum role role = ROLE_UPLOAD; role < ROLE_COUNT; role++) {
        for (const char *at = tokens[role]; at && *at; at++)
            if (*at < ' ' || *at > '~')
                return failure(error, "a token must be one line of printable ASCII");
        for (enum role other = ROLE_UPLOAD; other < role; other++)
            if (tokens[role] && text_equal(tokens[role], tokens[other]))
                return failure(error,
                               "EPICORE_TOKEN, EPICORE_READ_TOKEN and EPICORE_UPLOAD_TOKEN must differ");
    }
    return true;
}

bool server_check(const struct server_options *options, struct error *error)
{
    struct listener listener;
    if (!check_tokens(options->tokens, error) || !listener_resolve(&listener, options->listen, error) ||
        (options->webhook && !webhook_check(&(struct webhook){options->webhook, options->url}, error)))
        return false;
    if (!listener.is_loopback && !options->tokens[ROLE_FULL])
        return failure(error,
                       "%s is beyond loopback, and crashes hold process memory; set EPICORE_TOKEN first",
                       options->listen);
    FOR_EACH (source, &options->sources)
        if (!strcmp(*source, "-"))
            return failure(error, "standard input cannot be watched");
    if (!options->certificate != !options->key)
        return failure(error, "--cert and --key go together");
    return !options->url || mount_url_is_valid(options->url) ||
           failure(error, "--url needs a scheme and a host with at most a plain path, as in "
                          "https://tools.example/epicore");
}

/* An upload cannot have the analyzer open the libraries that it names. Those that this process has loaded are
 * offered in their place: a fleet often runs the same C and C++ runtimes. */
static int offer_library(struct dl_phdr_info *library, size_t size, void *symbols)
{
    (void)size;
    if (*library->dlpi_name == '/')
        *vector_add((text_list *)symbols) = library->dlpi_name;
    return 0;
}

static void derive_reading_options(struct server *server)
{
    server->for_sources = *server->options->reading;
    server->for_sources.pipeline.child.analyzer.symbol_store = server->symbol_store;
    server->for_uploads = server->for_sources;
    struct analyzer_options *analyzer = &server->for_uploads.pipeline.child.analyzer;
    analyzer->foreign = true;
    analyzer->symbols = (text_list){0};
    FOR_EACH (path, &server->for_sources.pipeline.child.analyzer.symbols)
        *vector_add(&analyzer->symbols) = *path;
    dl_iterate_phdr(offer_library, &analyzer->symbols);
}

/* A page's lists take megabytes. Fresh memory for each page would add a third to its time, so freed memory is
 * kept; and it is kept in one heap, or each heap would come to hold as many pages' worth as are made at once.
 */
static void share_one_heap(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
}

static void prepare_process(void)
{
    allow_many_open_files();
    signal(SIGPIPE, SIG_IGN);
    share_one_heap();
}

struct server *server_new(const struct server_options *options, struct error *error)
{
    GUARD(server_free) struct server *server = NEW(struct server);
    struct arena *arena = &server->arena;
    server->options = options;
    server->listener.fd = server->spool_lock = -1;
    server->url = options->url ? url_without_final_slash(arena, options->url) : NULL;
    server->symbol_store = symbol_store_beside(arena, options->database);
    server->spool_folder = arena_format(arena, "%s.spool", options->database);
    server->started = time_now();
    prepare_process();
    derive_reading_options(server);
    if (RAND_bytes(server->secret, sizeof server->secret) != 1)
        return error_set(error, "no random numbers are to be had"), NULL;
    if (!listener_resolve(&server->listener, options->listen, error) ||
        !listener_open(&server->listener, options->request_timeout, error) ||
        (server->spool_lock = spool_folder_claim(server->spool_folder, error)) < 0)
        return NULL;
    server->address = arena_format(arena, "%s://%s", options->key ? "https" : "http", server->listener.name);
    return TAKE(server);
}

bool server_start(struct server *server, struct error *error)
{
    const struct server_options *options = server->options;
    mkdir(server->symbol_store, 0700); /* for its owner alone; folder_create says why if it failed */
    health_publish(options->database);
    server->readers = readers_new(options->database);
    server->table = shared_table_new();
    server->inquirer = inquirer_new(options->database, options->sql_timeout);
    server->watchdog = watchdog_new(options->request_timeout, !options->key);
    server->throttle = throttle_new();
    server->late_symbols = late_symbols_new();
    return folder_create(server->symbol_store, error) &&
           file_sync(arena_format(&server->arena, "%s/..", server->symbol_store), error) &&
           (server->writer = writer_open(options->database, error)) &&
           (server->ended_sessions = ended_sessions_load(server->writer, error)) &&
           (server->website =
                live_open(options->database, &options->website, server->table, server->inquirer, error)) &&
           (server->upload_pool = upload_pool_start(&server->for_uploads, error)) &&
           daemon_start(server, error) && (server->background = background_start(server, error));
}

const char *server_address(const struct server *server)
{
    return server->address;
}

void server_run(struct server *server)
{
    while (stop_or_sleep(TICK))
        watchdog_sweep(server->watchdog);
    for (int64_t end = time_monotonic() + TIME_TO_FINISH; server->under_way && time_monotonic() < end;) {
        usleep(TICK / 10);
        watchdog_sweep(server->watchdog);
    }
}

void server_free(struct server *server)
{
    if (!server)
        return;
    upload_pool_stop(server->upload_pool);
    daemon_stop(server);
    background_stop(server->background);
    upload_pool_free(server->upload_pool);
    late_symbols_free(server->late_symbols);
    live_close(server->website);
    shared_table_free(server->table);
    inquirer_free(server->inquirer);
    ended_sessions_free(server->ended_sessions);
    throttle_free(server->throttle);
    watchdog_free(server->watchdog);
    readers_free(server->readers);
    writer_close(server->writer);
    health_withdraw();
    close_guard(&server->listener.fd);
    close_guard(&server->spool_lock);
    vector_release(&server->for_uploads.pipeline.child.analyzer.symbols);
    arena_release(&server->arena);
    free(server);
}
