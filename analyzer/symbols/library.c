#include "analyzer/symbols/library.h"

#include "analyzer/symbols/debug_sections.h"
#include "analyzer/symbols/finder.h"
#include "analyzer/symbols/kept_answers.h"
#include "base/text.h"

#include <sys/resource.h>

enum { MOST_MISSES = 1 << 16, MOST_CACHED_BUILDS = 2048 };
/* Its binary, its debug file, the one that this shares, and some for split units. */
enum { FILES_OF_A_BUILD = 5 };
#define MOST_CACHED_BYTES (512 * MIB)

struct cached_build {
    char *key; /* a build id, or the path of a binary that was matched by name */
    uint64_t hash;
    struct build *build;
    uint64_t last_used;
    uint64_t weight; /* after its last core */
};

struct library {
    struct finder finder;
    struct disk_cache disk;
    uint64_t most_debug_bytes;
    size_t most_builds;
    VECTOR(struct cached_build) cache;
    struct map searched; /* each build id and path that was looked for since the symbols last changed */
    uint64_t clock;      /* counts cores */
};

struct library *library_new(const struct analyzer_options *options)
{
    struct library *library = NEW(struct library);
    library->finder.sysroot = options->sysroot;
    library->finder.symbol_store = options->symbol_store;
    library->finder.foreign = options->foreign;
    library->disk = (struct disk_cache){options->build_cache, DISK_CACHE_BYTES};
    library->most_debug_bytes = options->most_debug_bytes ? options->most_debug_bytes : 2 * GIB;
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    library->most_builds = MIN(files.rlim_cur / FILES_OF_A_BUILD, MOST_CACHED_BUILDS);
    FOR_EACH (path, &options->symbols)
        catalog_add(&library->finder.catalog, *path);
    return library;
}

static void drop(struct library *library, struct cached_build *cached)
{
    build_free(cached->build);
    free(cached->key);
    *cached = library->cache.items[--library->cache.count];
    map_release(&library->searched);
}

void library_free(struct library *library)
{
    if (!library)
        return;
    while (library->cache.count)
        drop(library, library->cache.items);
    vector_release(&library->cache);
    map_release(&library->searched);
    catalog_release(&library->finder.catalog);
    free(library);
}

static void search_again(struct library *library)
{
    map_release(&library->searched);
    for (size_t i = library->cache.count; i-- > 0;)
        if (library->cache.items[i].build->split_units.any_missing)
            drop(library, &library->cache.items[i]);
}

void library_add(struct library *library, const char *path)
{
    if (catalog_add(&library->finder.catalog, path))
        search_again(library);
}

void library_rescan(struct library *library)
{
    catalog_forget(&library->finder.catalog);
    search_again(library);
}

void library_save(struct library *library)
{
    FOR_EACH (cached, &library->cache) {
        if (cached->last_used == library->clock) {
            kept_answers_save(cached->build);
            cached->weight = build_weight(cached->build);
        }
    }
}

/* What the last core used stays, however large: the next core is likely to need it. */
void library_trim(struct library *library)
{
    for (;;) {
        uint64_t weight = 0;
        struct cached_build *oldest = NULL;
        FOR_EACH (cached, &library->cache) {
            weight += cached->weight;
            if (!oldest || cached->last_used < oldest->last_used)
                oldest = cached;
        }
        bool too_heavy = oldest && weight > MOST_CACHED_BYTES && oldest->last_used < library->clock;
        if (!oldest || (!too_heavy && library->cache.count <= library->most_builds))
            break;
        drop(library, oldest);
    }
    if (library->searched.count > MOST_MISSES)
        map_release(&library->searched);
    library->clock++;
}

static struct cached_build *find_cached(struct library *library, const char *key)
{
    uint64_t hash = hash_bytes(key, strlen(key));
    FOR_EACH (cached, &library->cache) {
        if (cached->hash != hash || strcmp(cached->key, key))
            continue;
        if (cached->last_used == library->clock || !files_changed(&cached->build->files))
            return cached;
        drop(library, cached);
        break;
    }
    return NULL;
}

static struct build *use(const struct library *library, struct cached_build *cached)
{
    if (!cached)
        return NULL;
    cached->last_used = library->clock;
    return cached->build;
}

static struct cached_build *add_to_cache(struct library *library, const char *key, struct found_files files)
{
    struct build *build = build_new(files);
    const struct elf_file *dwarf = files_dwarf(&files);
    build->split_units = (struct split_units){&library->finder, &build->files};
    if (debug_sections_size(dwarf) + debug_sections_size(files.shared) > library->most_debug_bytes) {
        build->dwarf_problem = "it is larger than the memory limit allows";
        build->lacks_shared = false;
    }
    if (!build->dwarf_problem) {
        build->disk = disk_slot_of(&library->disk, key, &build->files);
        kept_answers_load(build);
    }
    struct cached_build *cached = vector_add(&library->cache);
    *cached = (struct cached_build){must_copy(key), hash_bytes(key, strlen(key)), build};
    return cached;
}

static bool is_complete(const struct build *build)
{
    return build->files.binary && files_dwarf(&build->files) && !build->lacks_shared;
}

static bool first_search(struct library *library, const char *build_id, const char *path)
{
    uint64_t key[] = {hash_bytes(build_id, strlen(build_id)), path ? hash_bytes(path, strlen(path)) : 0};
    struct map_entry *entry = map_add(&library->searched, key, sizeof key);
    bool first = !entry->value;
    entry->value = library;
    return first;
}

struct build *library_find(struct library *library, const char *build_id, const char *path)
{
    struct cached_build *cached = find_cached(library, build_id);
    const struct build *held = cached ? cached->build : NULL;
    bool settled = held && (cached->last_used == library->clock || is_complete(held));
    if (settled || !first_search(library, build_id, path))
        return use(library, cached);

    struct found_files files = finder_by_build_id(&library->finder, build_id, path);
    finder_add_shared(&library->finder, &files);
    if (files_worth(&files) <= (held ? files_worth(&held->files) : 0)) {
        files_close(&files);
        return use(library, cached);
    }
    if (cached)
        drop(library, cached);
    return use(library, add_to_cache(library, build_id, files));
}

struct build *library_find_by_name(struct library *library, const char *path, build_test *fits, void *context)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list candidates = finder_namesakes(&library->finder, path, &arena);
    FOR_EACH (candidate, &candidates) {
        struct cached_build *cached = find_cached(library, *candidate);
        if (cached && fits(cached->build->files.binary, context))
            return use(library, cached);
        GUARD(elf_file_close) struct elf_file *binary = elf_file_open(*candidate);
        if (!binary || !binary->has_code || !fits(binary, context))
            continue;
        /* Another file has taken the place of the cached one. */
        if (cached && cached->last_used != library->clock)
            drop(library, cached);
        struct found_files files = {TAKE(binary)};
        finder_add_debug(&library->finder, &files);
        finder_add_shared(&library->finder, &files);
        return use(library, add_to_cache(library, *candidate, files));
    }
    return NULL;
}

/* Filed by contents and not by build id, or one core could plant false names for another. The hash only finds
 * the candidate: a core can be made to match it. */
struct build *library_from_bytes(struct library *library, const void *bytes, size_t size)
{
    char key[ADDRESS_TEXT_SIZE];
    struct cached_build *cached = find_cached(library, address_to_text(hash_bytes(bytes, size), key));
    const struct elf_file *held = cached ? cached->build->files.binary : NULL;
    if (held && held->size == size && !memcmp(held->bytes, bytes, size))
        return use(library, cached);
    if (cached)
        drop(library, cached);
    struct elf_file *binary = elf_file_adopt(memcpy(must_allocate(size, 1), bytes, size), size);
    return binary ? use(library, add_to_cache(library, key, (struct found_files){binary})) : NULL;
}

bool library_lacking_shared(struct library *library, const char *build_id, struct shared_link *link)
{
    const struct cached_build *cached = find_cached(library, build_id);
    return cached && cached->build->lacks_shared && files_shared_link(&cached->build->files, link) &&
           link->path;
}
