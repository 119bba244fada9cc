#include "analyzer/symbols/library.h"

#include "analyzer/symbols/debug_sections.h"
#include "analyzer/symbols/finder.h"
#include "base/text.h"

enum { MOST_MISSES = 1 << 16 };

struct shelf {
    char *key; /* a build id, or the path of a binary that was matched by name */
    uint64_t hash;
    struct build *build;
    uint64_t last_used;
};

struct library {
    struct finder finder;
    uint64_t most_debug_bytes;
    VECTOR(struct shelf) shelves;
    struct map searched; /* each build id and path that was looked for since the symbols last changed */
    uint64_t clock;      /* counts cores */
};

struct library *library_new(const struct analyzer_options *options)
{
    struct library *library = NEW(struct library);
    library->finder.sysroot = options->sysroot;
    library->finder.vault = options->vault;
    library->finder.foreign = options->foreign;
    library->most_debug_bytes = options->most_debug_bytes ? options->most_debug_bytes : 2 * GIB;
    FOR_EACH (path, &options->symbols)
        catalog_add(&library->finder.catalog, *path);
    return library;
}

static void drop(struct library *library, struct shelf *shelf)
{
    build_free(shelf->build);
    free(shelf->key);
    *shelf = library->shelves.items[--library->shelves.count];
    map_release(&library->searched);
}

void library_free(struct library *library)
{
    if (!library)
        return;
    while (library->shelves.count)
        drop(library, library->shelves.items);
    vector_release(&library->shelves);
    map_release(&library->searched);
    catalog_release(&library->finder.catalog);
    free(library);
}

void library_add(struct library *library, const char *path)
{
    if (catalog_add(&library->finder.catalog, path))
        map_release(&library->searched);
}

void library_rescan(struct library *library)
{
    catalog_forget(&library->finder.catalog);
    map_release(&library->searched);
}

/* What the last core used stays, however large: the next core is likely to need it. */
void library_trim(struct library *library)
{
    for (;;) {
        uint64_t weight = 0;
        struct shelf *oldest = NULL;
        FOR_EACH (shelf, &library->shelves) {
            weight += build_weight(shelf->build);
            if (!oldest || shelf->last_used < oldest->last_used)
                oldest = shelf;
        }
        bool too_heavy = oldest && weight > MOST_CACHED_BYTES && oldest->last_used < library->clock;
        if (!oldest || (!too_heavy && library->shelves.count <= MOST_CACHED_BUILDS))
            break;
        drop(library, oldest);
    }
    if (library->searched.count > MOST_MISSES)
        map_release(&library->searched);
    library->clock++;
}

static struct shelf *shelf_for(struct library *library, const char *key)
{
    uint64_t hash = hash_bytes(key, strlen(key));
    FOR_EACH (shelf, &library->shelves) {
        if (shelf->hash != hash || strcmp(shelf->key, key))
            continue;
        if (shelf->last_used == library->clock ||
            !(elf_file_changed(shelf->build->binary) || elf_file_changed(shelf->build->debug)))
            return shelf;
        drop(library, shelf);
        break;
    }
    return NULL;
}

static struct build *use(const struct library *library, struct shelf *shelf)
{
    if (!shelf)
        return NULL;
    shelf->last_used = library->clock;
    return shelf->build;
}

static struct shelf *shelve(struct library *library, const char *key, struct found_files files)
{
    struct build *build = build_new(files.binary, files.debug);
    const struct elf_file *dwarf = build_dwarf_file(build);
    if (dwarf && debug_sections_size(dwarf) > library->most_debug_bytes)
        build->dwarf_problem = "it is larger than the memory limit allows";
    else if (dwarf && !finder_shared(&library->finder, dwarf, &build->shared))
        build->dwarf_problem = "the file that dwz made for it (.gnu_debugaltlink) is missing";
    struct shelf *shelf = vector_add(&library->shelves);
    *shelf = (struct shelf){must_copy(key), hash_bytes(key, strlen(key)), build};
    return shelf;
}

static int worth(const struct elf_file *binary, const struct elf_file *debug)
{
    bool has_dwarf = (binary && binary->has_dwarf) || (debug && debug->has_dwarf);
    bool has_symtab = (binary && binary->has_symtab) || (debug && debug->has_symtab);
    return 4 * !!binary + 2 * has_dwarf + has_symtab;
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
    struct shelf *shelf = shelf_for(library, build_id);
    const struct build *held = shelf ? shelf->build : NULL;
    bool settled = held && (shelf->last_used == library->clock || (held->binary && build_dwarf_file(held)));
    if (settled || !first_search(library, build_id, path))
        return use(library, shelf);

    struct found_files files = finder_by_build_id(&library->finder, build_id, path);
    if (worth(files.binary, files.debug) <= (held ? worth(held->binary, held->debug) : 0)) {
        elf_file_close(files.binary);
        elf_file_close(files.debug);
        return use(library, shelf);
    }
    if (shelf)
        drop(library, shelf);
    return use(library, shelve(library, build_id, files));
}

struct build *library_find_by_name(struct library *library, const char *path, build_test *fits, void *context)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list candidates = finder_namesakes(&library->finder, path, &arena);
    FOR_EACH (candidate, &candidates) {
        struct shelf *shelf = shelf_for(library, *candidate);
        if (shelf && fits(shelf->build->binary, context))
            return use(library, shelf);
        GUARD(elf_file_close) struct elf_file *binary = elf_file_open(*candidate);
        if (!binary || !binary->has_code || !fits(binary, context))
            continue;
        /* Another file has taken the place of the cached one. */
        if (shelf && shelf->last_used != library->clock)
            drop(library, shelf);
        struct found_files files = {TAKE(binary)};
        finder_add_debug(&library->finder, &files);
        return use(library, shelve(library, *candidate, files));
    }
    return NULL;
}

/* Filed by contents and not by build id, or one core could plant false names for another. */
struct build *library_from_bytes(struct library *library, const void *bytes, size_t size)
{
    char key[ADDRESS_TEXT_SIZE];
    struct shelf *shelf = shelf_for(library, address_to_text(hash_bytes(bytes, size), key));
    struct elf_file *binary =
        shelf ? NULL : elf_file_adopt(memcpy(must_allocate(size, 1), bytes, size), size);
    return use(library, binary ? shelve(library, key, (struct found_files){binary}) : shelf);
}
