#include "analyzer/symbols/catalog.h"

#include "analyzer/symbols/elf_file.h"
#include "base/text.h"

#include <fts.h>

bool catalog_add(struct catalog *catalog, const char *path)
{
    struct map_entry *entry = map_add(&catalog->added, path, strlen(path));
    if (entry->value)
        return false;
    entry->value = catalog;
    *vector_add(&catalog->roots) = entry->key;
    return true;
}

void catalog_forget(struct catalog *catalog)
{
    map_release(&catalog->by_build_id);
    map_release(&catalog->by_name);
    arena_release(&catalog->arena);
    catalog->dwp_files = NULL;
    catalog->roots_listed = 0;
}

void catalog_release(struct catalog *catalog)
{
    catalog_forget(catalog);
    map_release(&catalog->added);
    vector_release(&catalog->roots);
}

static struct catalog_entry *new_entry(struct catalog *catalog, const char *path,
                                       const struct catalog_entry *next)
{
    struct catalog_entry *entry = arena_allocate(&catalog->arena, 1, sizeof *entry);
    *entry = (struct catalog_entry){path, next};
    return entry;
}

static void file_under(struct catalog *catalog, struct map *map, const char *key, const char *path)
{
    struct map_entry *slot = map_add(map, key, strlen(key));
    slot->value = new_entry(catalog, path, slot->value);
}

static void index_file(struct catalog *catalog, const char *found)
{
    GUARD(elf_file_close) struct elf_file *file = elf_file_open(found);
    if (!file)
        return;
    const char *path = arena_copy(&catalog->arena, found);
    if (*file->build_id)
        file_under(catalog, &catalog->by_build_id, file->build_id, path);
    file_under(catalog, &catalog->by_name, path_base_name(path), path);
    if (file->is_dwp)
        catalog->dwp_files = new_entry(catalog, path, catalog->dwp_files);
}

static void list_new_roots(struct catalog *catalog)
{
    for (; catalog->roots_listed < catalog->roots.count; catalog->roots_listed++) {
        char *roots[] = {(char *)catalog->roots.items[catalog->roots_listed], NULL};
        FTS *walk = fts_open(roots, FTS_LOGICAL, NULL);
        if (!walk)
            continue;
        FTSENT *entry;
        for (size_t seen = 0; seen < MOST_CATALOG_FILES && (entry = fts_read(walk)); seen++)
            if (entry->fts_info == FTS_F)
                index_file(catalog, entry->fts_path);
        fts_close(walk);
    }
}

const struct catalog_entry *catalog_with_build_id(struct catalog *catalog, const char *build_id)
{
    list_new_roots(catalog);
    return map_get(&catalog->by_build_id, build_id, strlen(build_id));
}

const struct catalog_entry *catalog_with_name(struct catalog *catalog, const char *name)
{
    list_new_roots(catalog);
    return map_get(&catalog->by_name, name, strlen(name));
}

const struct catalog_entry *catalog_dwp_files(struct catalog *catalog)
{
    list_new_roots(catalog);
    return catalog->dwp_files;
}
