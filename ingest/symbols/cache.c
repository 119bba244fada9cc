/* Each file is FOLDER/KEY.epicore/NAME: a module without a build id is matched by its name. */
#include "ingest/symbols/cache.h"

#include "base/encoding.h"
#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "base/vector.h"
#include "ingest/symbols/symbol_store.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <unistd.h>

#define PARTIAL "epicore-partial-"

struct cache_file {
    struct symbol_cache *cache;
    char *path;
    int fd;
    uint64_t size;
    EVP_MD_CTX *hash;
};

struct cached {
    uint64_t used_at, size;
    char *path;
};

const char *symbol_cache_default_folder(struct arena *arena)
{
    const char *caches = setting(arena, "XDG_CACHE_HOME", NULL), *home = setting(arena, "HOME", NULL);
    if (caches || home)
        return arena_format(arena, "%s%s/epicore/symbols", caches ?: home, caches ? "" : "/.cache");
    return "/var/cache/epicore/symbols";
}

void symbol_cache_key(const char *text, char key[CACHE_KEY_SIZE])
{
    char hash[SHA256_TEXT_SIZE];
    snprintf(key, CACHE_KEY_SIZE, "%.*s", CACHE_KEY_SIZE - 1, sha256_hex(text, strlen(text), hash));
}

bool symbol_cache_use(const char *path)
{
    if (access(path, R_OK))
        return false;
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}

const char *symbol_cache_find(const struct symbol_cache *cache, struct arena *arena, const char *key,
                              const char *name)
{
    const char *path = arena_format(arena, "%s/%s.epicore/%s", cache->folder, key, name);
    return symbol_cache_use(path) ? path : NULL;
}

/* The folder may be one that the user keeps other things in, so only names of the cache's own making match.
 */
static void find_own(const struct symbol_cache *cache, glob_t *found)
{
    GUARD(buffer_release) struct buffer pattern = {.limit = MIB};
    for (const char *at = cache->folder; *at; at++)
        buffer_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    size_t folder = pattern.size;
    buffer_append_text(&pattern, "/" PARTIAL "??????");
    glob(buffer_text(&pattern), GLOB_NOSORT, NULL, found);
    buffer_truncate(&pattern, folder);
    buffer_append_text(&pattern, "/");
    for (int digit = 1; digit < CACHE_KEY_SIZE; digit++)
        buffer_append_text(&pattern, "[0-9a-f]");
    buffer_append_text(&pattern, ".epicore/*");
    glob(buffer_text(&pattern), GLOB_NOSORT | GLOB_APPEND | GLOB_PERIOD, NULL, found);
}

static void evict(char *path)
{
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
}

/* Measures the cache and, if `room` more bytes would not fit, frees a tenth more than they need. */
static void make_room(struct symbol_cache *cache, uint64_t room)
{
    glob_t found = {0};
    GUARD(vector_release) VECTOR(struct cached) files = {0};
    find_own(cache, &found);
    cache->bytes = 0;
    cache->measured = true;
    for (char **path = found.gl_pathv; path && *path; path++) {
        struct stat status;
        if (lstat(*path, &status) || !S_ISREG(status.st_mode))
            continue;
        int64_t used_at = time_from_timespec(status.st_mtim);
        if (!text_starts_with(*path + strlen(cache->folder), "/" PARTIAL)) {
            *vector_add(&files) = (struct cached){MAX(used_at, 0), status.st_size, *path};
            cache->bytes += status.st_size;
        } else if (time_now() - used_at > HOUR) {
            unlink(*path);
        }
    }
    vector_sort(&files, by_leading_key);
    uint64_t target = cache->bytes + room > cache->limit ? cache->limit / 10 * 9 : cache->limit;
    for (size_t i = 0; i < files.count && cache->bytes + room > target; i++) {
        evict(files.items[i].path);
        cache->bytes -= files.items[i].size;
    }
    globfree(&found);
}

struct cache_file *cache_file_new(struct symbol_cache *cache, struct error *error)
{
    GUARD(cache_file_free) struct cache_file *file = NEW(struct cache_file);
    *file = (struct cache_file){cache, must_format("%s/" PARTIAL "XXXXXX", cache->folder), -1, 0,
                                EVP_MD_CTX_new()};
    if (!folder_create(cache->folder, error))
        return error_set(error, "%s; set --symbol-cache", error->message), NULL;
    if ((file->fd = mkostemp(file->path, O_CLOEXEC)) < 0 || !file->hash ||
        !EVP_DigestInit_ex(file->hash, EVP_sha256(), NULL))
        return error_set_errno(error, "cannot write in the symbol cache %s", cache->folder), NULL;
    return TAKE(file);
}

bool cache_file_write(struct cache_file *file, const void *bytes, size_t size, struct error *error)
{
    if ((file->size += size) > file->cache->limit)
        return failure(error, "larger than the symbol cache (%" PRIu64 " bytes); raise --symbol-cache-limit",
                       file->cache->limit);
    EVP_DigestUpdate(file->hash, bytes, size);
    return fd_write_all(file->fd, bytes, size) ||
           failure_errno(error, "cannot write in the symbol cache %s", file->cache->folder);
}

int cache_file_fd(const struct cache_file *file)
{
    return file->fd;
}

static bool give_to_symbol_store(const struct cache_file *file, struct error *error)
{
    bool stored;
    GUARD(elf_file_close) struct elf_file *binary = symbol_store_examine(file->path, NULL);
    return !binary || symbol_store_put(file->cache->symbol_store, binary, &stored, error);
}

const char *cache_file_keep(struct cache_file *file, struct arena *arena, const char *key, const char *name,
                            struct error *error)
{
    struct symbol_cache *cache = file->cache;
    uint8_t digest[EVP_MAX_MD_SIZE];
    char own_key[CACHE_KEY_SIZE];
    EVP_DigestFinal_ex(file->hash, digest, NULL);
    key = key ?: hex_encode(digest, CACHE_KEY_SIZE / 2, own_key);
    if (cache->symbol_store && !give_to_symbol_store(file, error))
        return NULL;
    const char *present = symbol_cache_find(cache, arena, key, name);
    if (present)
        return present;
    if (!cache->measured || cache->bytes + file->size > cache->limit)
        make_room(cache, file->size);
    const char *folder = arena_format(arena, "%s/%s.epicore", cache->folder, key);
    const char *path = arena_format(arena, "%s/%s", folder, name);
    if (!folder_create(folder, error))
        return NULL;
    if (rename(file->path, path))
        return error_set_errno(error, "cannot write %s", path), NULL;
    cache->bytes += file->size;
    return path;
}

void cache_file_free(struct cache_file *file)
{
    if (!file)
        return;
    if (file->fd >= 0) {
        unlink(file->path);
        close(file->fd);
    }
    EVP_MD_CTX_free(file->hash);
    free(file->path);
    free(file);
}
