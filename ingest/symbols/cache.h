/* A folder of binaries and debug files that were fetched or found in archives. Past its limit, the least
 * recently used go. Several processes may share it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/system/cache_folder.h"

struct symbol_cache {
    const char *folder;
    uint64_t limit;
    uint64_t bytes; /* as far as this process knows */
    bool measured;
    const char *symbol_store; /* gets each file too, if it is fit for it (symbol_store.h); or NULL */
};

void symbol_cache_key(const char *text, char key[CACHE_KEY_SIZE]);
/* The path of a cached file, which counts as a use; or NULL. */
const char *symbol_cache_find(const struct symbol_cache *cache, struct arena *arena, const char *key,
                              const char *name);

/* A file on its way in. Nobody sees it before cache_file_keep. */
struct cache_file;
struct cache_file *cache_file_new(struct symbol_cache *cache, struct error *error);
MUST_CHECK bool cache_file_write(struct cache_file *file, const void *bytes, size_t size,
                                 struct error *error);
/* To read what has been written so far. */
int cache_file_fd(const struct cache_file *file);
/* Gives its path. A NULL key stands for a hash of the contents. */
const char *cache_file_keep(struct cache_file *file, struct arena *arena, const char *key, const char *name,
                            struct error *error);
void cache_file_free(struct cache_file *file);
DEFINE_GUARD(struct cache_file *, cache_file_free)
