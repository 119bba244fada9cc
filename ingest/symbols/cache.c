/* Each file is FOLDER/KEY.epicore/NAME: a module without a build id is matched by its name. */
#include "ingest/symbols/cache.h"

#include "base/encoding.h"
#include "base/system/file.h"
#include "base/text.h"
#include "ingest/symbols/symbol_store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <unistd.h>

struct cache_file {
    struct symbol_cache *cache;
    char *path;
    int fd;
    uint64_t size;
    EVP_MD_CTX *hash;
};

void symbol_cache_key(const char *text, char key[CACHE_KEY_SIZE])
{
    char hash[SHA256_TEXT_SIZE];
    snprintf(key, CACHE_KEY_SIZE, "%.*s", CACHE_KEY_SIZE - 1, sha256_hex(text, strlen(text), hash));
}

const char *symbol_cache_find(const struct symbol_cache *cache, struct arena *arena, const char *key,
                              const char *name)
{
    const char *path = arena_format(arena, "%s/%s.epicore/%s", cache->folder, key, name);
    return cache_folder_use(path) ? path : NULL;
}

struct cache_file *cache_file_new(struct symbol_cache *cache, struct error *error)
{
    GUARD(cache_file_free) struct cache_file *file = NEW(struct cache_file);
    *file = (struct cache_file){cache, must_format("%s/" CACHE_PARTIAL_NAME, cache->folder), -1, 0,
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
    GUARD(elf_file_close) struct elf_file *binary = symbol_store_examine(file->path, NULL, NULL);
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
        cache->bytes = cache_folder_make_room(cache->folder, cache->limit, file->size, INT64_MAX);
    cache->measured = true;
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
