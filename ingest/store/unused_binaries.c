#include "ingest/store/unused_binaries.h"

#include "base/map.h"
#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "ingest/symbols/symbol_store.h"
#include "schema/query.h"

#include <errno.h>
#include <unistd.h>

static void keep(struct map *kept, const char *build_id)
{
    if (build_id)
        map_add(kept, build_id, strlen(build_id))->value = kept;
}

static bool is_kept(const struct map *kept, const char *build_id)
{
    return build_id && map_get(kept, build_id, strlen(build_id));
}

static bool keep_those_of_crashes(struct store *store, struct map *kept, struct error *error)
{
    struct query query = query_start(store, ingest_assets, "store/unused_binaries.sql:needed");
    while (query_next(&query))
        keep(kept, column_text(&query, 0));
    return query_finish(&query, error);
}

/* dwz moves what several debug files share into one more, which no crash names. The link is a path and a
 * build id. */
static void keep_shared_debug_file(struct map *kept, const char *path)
{
    GUARD(elf_file_close) struct elf_file *file = elf_file_open(path);
    if (!file)
        return;
    struct cursor link = elf_file_section_bytes(file, ".gnu_debugaltlink");
    char build_id[BUILD_ID_TEXT_SIZE];
    if (cursor_text(&link) && link.left <= MOST_BUILD_ID)
        keep(kept, hex_encode(link.at, link.left, build_id));
}

static bool list_builds(const char *folder, struct arena *arena, text_list *builds, struct error *error)
{
    GUARD(closedir) DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT || failure_errno(error, "%s", folder);
    for (const struct dirent *item; (item = readdir(listing));)
        if (is_build_id(item->d_name))
            *vector_add(builds) = arena_copy(arena, item->d_name);
    return true;
}

static bool drop(const char *folder, const char *build_id, struct binary_pruning *pruning,
                 struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *path = arena_format(&arena, "%s/%s", folder, build_id);
    pruning->builds++;
    pruning->bytes += (int64_t)folder_bytes(path);
    if (pruning->dry_run)
        return true;
    for (enum symbol_store_kind kind = 0; kind < SYMBOL_STORE_KIND_COUNT; kind++)
        if (unlink(symbol_store_path(&arena, folder, build_id, kind)) && errno != ENOENT)
            return failure_errno(error, "cannot remove %s", path);
    rmdir(path); /* it stays if a file is arriving */
    return true;
}

bool binaries_prune(struct store *store, struct binary_pruning *pruning, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list builds = {0};
    GUARD(map_release) struct map kept = {0};
    const char *folder = symbol_store_beside(&arena, store_path(store));
    if (!list_builds(folder, &arena, &builds, error) || !keep_those_of_crashes(store, &kept, error))
        return false;
    FOR_EACH (build, &builds) {
        struct stat status;
        bool is_old = !stat(arena_format(&arena, "%s/%s", folder, *build), &status) &&
                      time_from_timespec(status.st_mtim) < pruning->before;
        if (!is_old)
            keep(&kept, *build);
        if (is_kept(&kept, *build))
            keep_shared_debug_file(&kept, symbol_store_path(&arena, folder, *build, SYMBOL_STORE_DEBUGINFO));
    }
    FOR_EACH (build, &builds)
        if (!is_kept(&kept, *build) && !drop(folder, *build, pruning, error))
            return false;
    return true;
}
