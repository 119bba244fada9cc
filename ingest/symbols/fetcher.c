#include "ingest/symbols/fetcher.h"

#include "base/map.h"
#include "base/text.h"
#include "base/time.h"
#include "ingest/containers/form.h"
#include "ingest/symbols/build_id.h"
#include "ingest/symbols/whole.h"
#include "net/url.h"

#include <unistd.h>

enum { MOST_MISSES = 100000 };
/* How long a place that has failed is left alone. */
#define REST MINUTE
#define FILE_NAME "symbols"
#define FILE_SCHEME "file://"

struct place {
    const char *pattern;
    int64_t rests_until;
};
typedef VECTOR(struct place) place_list;

struct download {
    char key[CACHE_KEY_SIZE], build_id[BUILD_ID_TEXT_SIZE];
    struct place *place;
    struct request *request;
    struct cache_file *file;
};

struct fetcher {
    struct arena arena;
    struct http *http;
    struct symbol_cache cache;
    void (*warn)(const char *message);
    place_list patterns, debug_files, executables;
    VECTOR(struct download) downloads;
    struct map misses; /* by key */
};

static const char *expand(struct arena *arena, const char *pattern, const char *build_id)
{
    pattern = text_replaced(arena, pattern, "{build_id}", build_id);
    pattern = text_replaced(arena, pattern, "{build_id_head}", arena_copy_span(arena, build_id, 2));
    return text_replaced(arena, pattern, "{build_id_tail}", build_id + 2);
}

bool symbol_pattern_check(const char *pattern, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    if (strpbrk(expand(&arena, pattern, "0000"), "{}") ||
        (!strstr(pattern, "{build_id}") && !strstr(pattern, "{build_id_tail}")))
        return failure(error,
                       "a URL of symbols needs {build_id}, or {build_id_head} and {build_id_tail}, as in "
                       "az://symbols/{build_id}.debug");
    return true;
}

/* "ima:enforcing" demands that the files of the servers after it are signed, until another "ima:" entry. */
static void add_debuginfod_servers(struct fetcher *fetcher, const char *urls)
{
    struct arena *arena = &fetcher->arena;
    char *entries = arena_copy(arena, urls);
    bool needs_signatures = false;
    for (const char *entry; (entry = strsep(&entries, " \t\n"));) {
        if (!*entry)
            continue;
        if (text_starts_with(entry, "ima:")) {
            needs_signatures = text_equal(entry, "ima:enforcing");
            continue;
        }
        bool is_usable = text_starts_with(entry, "http://") || text_starts_with(entry, "https://") ||
                         text_starts_with(entry, FILE_SCHEME "/");
        if (!is_usable || needs_signatures) {
            fetcher->warn(arena_format(arena, "DEBUGINFOD_URLS: %s is not used: %s",
                                       is_usable ? url_without_secrets(arena, entry) : "an entry",
                                       is_usable
                                           ? "it follows ima:enforcing, and epicore cannot check signatures"
                                           : "it does not start with http://, https:// or file:///"));
            continue;
        }
        const char *server = url_without_final_slash(arena, entry);
        vector_add(&fetcher->debug_files)->pattern =
            arena_format(arena, "%s/buildid/{build_id}/debuginfo", server);
        vector_add(&fetcher->executables)->pattern =
            arena_format(arena, "%s/buildid/{build_id}/executable", server);
    }
}

struct fetcher *fetcher_new(struct http *http, const struct fetcher_options *options)
{
    struct fetcher *fetcher = NEW(struct fetcher);
    *fetcher = (struct fetcher){.http = http, .cache = options->cache, .warn = options->warn};
    FOR_EACH (pattern, &options->patterns)
        vector_add(&fetcher->patterns)->pattern = *pattern;
    add_debuginfod_servers(fetcher, options->debuginfod);
    return fetcher;
}

static void download_release(struct download *download)
{
    request_free(download->request);
    cache_file_free(download->file);
}

void fetcher_free(struct fetcher *fetcher)
{
    if (!fetcher)
        return;
    FOR_EACH (download, &fetcher->downloads)
        download_release(download);
    vector_release(&fetcher->downloads);
    vector_release(&fetcher->patterns);
    vector_release(&fetcher->debug_files);
    vector_release(&fetcher->executables);
    map_release(&fetcher->misses);
    arena_release(&fetcher->arena);
    free(fetcher);
}

static void note_miss(struct fetcher *fetcher, const char *key)
{
    if (fetcher->misses.count >= MOST_MISSES)
        map_release(&fetcher->misses);
    map_add(&fetcher->misses, key, CACHE_KEY_SIZE)->value = fetcher;
}

static void complain_of(struct fetcher *fetcher, struct place *place, const char *reason, bool rest)
{
    GUARD(arena_release) struct arena arena = {0};
    if (time_monotonic() < place->rests_until)
        return;
    fetcher->warn(
        arena_format(&arena, "no symbols from %s: %s", url_without_secrets(&arena, place->pattern), reason));
    if (rest)
        place->rests_until = time_monotonic() + REST;
}

enum fetch_progress { UNDER_WAY, FOUND, NOT_THERE };

static enum fetch_progress start(struct fetcher *fetcher, struct place *place, const char *url,
                                 const char *key, const char *build_id)
{
    GUARD(arena_release) struct arena arena = {0};
    struct request_options options = {.drained = true, .optional = true};
    struct error error;
    if (!(options.service = http_locate(fetcher->http, &arena, url, &options.key, &error))) {
        complain_of(fetcher, place, error.message, true);
        return NOT_THERE;
    }
    struct download *download = vector_add(&fetcher->downloads);
    *download = (struct download){.place = place, .request = http_get(fetcher->http, &options)};
    memcpy(download->key, key, CACHE_KEY_SIZE);
    snprintf(download->build_id, sizeof download->build_id, "%s", build_id);
    return UNDER_WAY;
}

static enum fetch_progress look(struct fetcher *fetcher, struct place *place, const char *build_id,
                                struct arena *arena, text_list *paths)
{
    const char *url = expand(arena, place->pattern, build_id);
    if (text_starts_with(url, FILE_SCHEME)) {
        const char *local = url + strlen(FILE_SCHEME);
        if (access(local, R_OK))
            return NOT_THERE;
        *vector_add(paths) = local;
        return FOUND;
    }
    char key[CACHE_KEY_SIZE];
    /* A signature in the URL changes from run to run; the file does not. */
    symbol_cache_key(arena_format(arena, "%s %s", build_id, url_without_secrets(arena, url)), key);
    FOR_EACH (download, &fetcher->downloads)
        if (!strcmp(download->key, key))
            return UNDER_WAY;
    const char *path = symbol_cache_find(&fetcher->cache, arena, key, FILE_NAME);
    if (path) {
        *vector_add(paths) = path;
        return FOUND;
    }
    if (map_get(&fetcher->misses, key, CACHE_KEY_SIZE) || time_monotonic() < place->rests_until)
        return NOT_THERE;
    return start(fetcher, place, url, key, build_id);
}

/* Whether the search has ended: at the first place that has the file, or after the last. */
static bool look_in_turn(struct fetcher *fetcher, place_list *places, const char *build_id,
                         struct arena *arena, text_list *paths)
{
    FOR_EACH (place, places) {
        enum fetch_progress progress = look(fetcher, place, build_id, arena, paths);
        if (progress != NOT_THERE)
            return progress == FOUND;
    }
    return true;
}

bool fetcher_poll(struct fetcher *fetcher, const struct symbol_wish *wish, struct arena *arena,
                  text_list *paths)
{
    const char *build_id = wish->build_id;
    bool ended = true;
    if (!is_build_id(build_id))
        return true;
    if (wish->tier == TIER_PATTERNS) {
        /* One pattern may give the binary and another its debug file. */
        FOR_EACH (place, &fetcher->patterns)
            ended &= look(fetcher, place, build_id, arena, paths) != UNDER_WAY;
        return ended;
    }
    if (wish->binary)
        ended = look_in_turn(fetcher, &fetcher->executables, build_id, arena, paths);
    return look_in_turn(fetcher, &fetcher->debug_files, build_id, arena, paths) && ended;
}

static bool write_arrived(struct fetcher *fetcher, struct download *download, struct error *error)
{
    struct request *request = download->request;
    struct block arrived = {(const uint8_t *)request->body.data, request->body.size};
    if (!download->file) {
        if (arrived.size < STREAM_PEEK && !request->done)
            return true;
        if (!is_symbol_file(arrived))
            return failure(error, "what it sent is not an ELF file");
        if (!(download->file = cache_file_new(&fetcher->cache, error)))
            return false;
    }
    if (!cache_file_write(download->file, arrived.bytes, arrived.size, error))
        return false;
    request_drain(request);
    return true;
}

/* A wrong file in the cache would hide the right one for good. Some debug files have their id only in a
 * section, and pass. */
static bool keep(struct download *download, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    char found[BUILD_ID_TEXT_SIZE];
    /* A server that gives no length can stop early without a fault. */
    if (!elf_is_whole(cache_file_fd(download->file)))
        return failure(error, "for %s it sent a file that is cut short", download->build_id);
    if (build_id_read(cache_file_fd(download->file), found) && *found && strcmp(found, download->build_id))
        return failure(error, "for %s it sent a file of another build, %s", download->build_id, found);
    return cache_file_keep(download->file, &arena, download->key, FILE_NAME, error);
}

/* Whether the download has ended, well or not. */
static bool advance(struct fetcher *fetcher, struct download *download)
{
    const struct request *request = download->request;
    struct error error;
    if (request->done && request->fault) {
        if (request->fault != FAULT_MISSING)
            complain_of(fetcher, download->place, request->error.message, request->fault == FAULT_TRANSIENT);
    } else if (!write_arrived(fetcher, download, &error) || (request->done && !keep(download, &error))) {
        complain_of(fetcher, download->place, error.message, false);
    } else if (!request->done) {
        return false;
    }
    /* A file that was kept is found before this is consulted, unless the cache has had to drop it again. */
    note_miss(fetcher, download->key);
    return true;
}

void fetcher_step(struct fetcher *fetcher)
{
    size_t kept = 0;
    FOR_EACH (download, &fetcher->downloads) {
        if (advance(fetcher, download))
            download_release(download);
        else
            fetcher->downloads.items[kept++] = *download;
    }
    fetcher->downloads.count = kept;
}

void fetcher_forget(struct fetcher *fetcher)
{
    map_release(&fetcher->misses);
}
