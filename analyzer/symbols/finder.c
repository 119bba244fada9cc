#include "analyzer/symbols/finder.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <lzma.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/* A recorded path as a path here. Under a sysroot the kernel resolves it, so that neither ".." nor a link
 * leads out; where it cannot, a path with ".." is refused. */
static const char *under_root(const struct finder *finder, const char *path, struct arena *arena)
{
    if (!finder->sysroot)
        return path;
    GUARD(close) int root = open(finder->sysroot, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    GUARD(close) int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (fd < 0 && errno != ENOSYS && errno != EPERM)
        return NULL;
    char resolved[PATH_MAX];
    ssize_t length =
        fd < 0 ? -1 : readlink(arena_format(arena, "/proc/self/fd/%d", fd), resolved, sizeof resolved);
    if (length > 0)
        return arena_copy_span(arena, resolved, (size_t)length);
    return strstr(path, "..") ? NULL : arena_format(arena, "%s/%s", finder->sysroot, path);
}

static void add_path(text_list *paths, const char *path)
{
    if (path)
        *vector_add(paths) = path;
}

static void add_entries(text_list *paths, const struct catalog_entry *entry)
{
    for (; entry; entry = entry->next)
        add_path(paths, entry->path);
}

static void add_symbol_store(const struct finder *finder, const char *build_id, struct arena *arena,
                             text_list *paths)
{
    if (!finder->symbol_store)
        return;
    add_path(paths, arena_format(arena, "%s/%s/executable", finder->symbol_store, build_id));
    add_path(paths, arena_format(arena, "%s/%s/debuginfo", finder->symbol_store, build_id));
}

static void add_debug_folder(struct finder *finder, const char *build_id, struct arena *arena,
                             text_list *paths)
{
    const char *path = arena_format(arena, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    if (finder->sysroot)
        add_path(paths, under_root(finder, path, arena));
    add_path(paths, path);
}

/* Keeps the file if it has something that the others lack. */
static void offer(struct found_files *files, struct elf_file *file)
{
    bool has_symtab = (files->binary && files->binary->has_symtab) || files->debug;
    if (file->has_code && !files->binary) {
        files->binary = file;
    } else if ((file->has_dwarf && !files_dwarf(files)) || (file->has_symtab && !has_symtab)) {
        elf_file_close(files->debug);
        files->debug = file;
    } else {
        elf_file_close(file);
    }
}

static void offer_matching(struct found_files *files, const text_list *paths, const char *build_id)
{
    FOR_EACH (path, paths) {
        if (files->binary && files_dwarf(files))
            return;
        GUARD(elf_file_close) struct elf_file *file = elf_file_open(*path);
        if (file && !strcmp(file->build_id, build_id))
            offer(files, TAKE(file));
    }
}

static const char *folder_of(const char *path, struct arena *arena)
{
    return arena_format(arena, "%.*s.", (int)(path_base_name(path) - path), path);
}

static void follow_debug_link(struct finder *finder, struct found_files *files, struct arena *arena)
{
    struct cursor link = elf_file_section_bytes(files->binary, ".gnu_debuglink");
    const char *name = cursor_text(&link);
    if (!name || strchr(name, '/') || !files->binary->path)
        return;
    cursor_take(&link, -(strlen(name) + 1) % 4);
    uint32_t checksum = (uint32_t)cursor_integer(&link, 4);

    const char *folder = folder_of(files->binary->path, arena), *recorded = folder;
    if (finder->sysroot && text_starts_with(folder, finder->sysroot))
        recorded += strlen(finder->sysroot);
    GUARD(vector_release) text_list paths = {0};
    add_entries(&paths, catalog_with_name(&finder->catalog, name));
    add_path(&paths, arena_format(arena, "%s/%s", folder, name));
    add_path(&paths, arena_format(arena, "%s/.debug/%s", folder, name));
    add_path(&paths, under_root(finder, arena_format(arena, DEBUG_FOLDER "/%s/%s", recorded, name), arena));
    if (*files->binary->build_id) {
        offer_matching(files, &paths, files->binary->build_id);
        return;
    }
    FOR_EACH (path, &paths) {
        GUARD(elf_file_close) struct elf_file *file = files_dwarf(files) ? NULL : elf_file_open(*path);
        if (file && lzma_crc32(file->bytes, file->size, 0) == checksum)
            offer(files, TAKE(file));
    }
}

static void search(struct finder *finder, const char *build_id, const char *path, struct found_files *files)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list paths = {0};
    if (*build_id) {
        add_entries(&paths, catalog_with_build_id(&finder->catalog, build_id));
        add_symbol_store(finder, build_id, &arena, &paths);
        add_path(&paths, path && !finder->foreign ? under_root(finder, path, &arena) : NULL);
        add_debug_folder(finder, build_id, &arena, &paths);
        offer_matching(files, &paths, build_id);
    }
    if (files->binary && !files_dwarf(files))
        follow_debug_link(finder, files, &arena);
}

struct found_files finder_by_build_id(struct finder *finder, const char *build_id, const char *path)
{
    struct found_files files = {0};
    search(finder, build_id, path, &files);
    return files;
}

void finder_add_debug(struct finder *finder, struct found_files *files)
{
    search(finder, files->binary->build_id, NULL, files);
}

void finder_add_shared(struct finder *finder, struct found_files *files)
{
    struct shared_link link;
    if (!files_shared_link(files, &link) || !link.path)
        return;
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list paths = {0};
    add_entries(&paths, catalog_with_build_id(&finder->catalog, link.build_id));
    add_debug_folder(finder, link.build_id, &arena, &paths);
    add_symbol_store(finder, link.build_id, &arena, &paths);
    if (!finder->foreign && *link.path == '/')
        add_path(&paths, under_root(finder, link.path, &arena));
    else if (!finder->foreign)
        add_path(&paths,
                 arena_format(&arena, "%s/%s", folder_of(files_dwarf(files)->path, &arena), link.path));
    FOR_EACH (path, &paths) {
        GUARD(elf_file_close) struct elf_file *file = files->shared ? NULL : elf_file_open(*path);
        if (file && !strcmp(file->build_id, link.build_id))
            files->shared = TAKE(file);
    }
}

text_list finder_namesakes(struct finder *finder, const char *path, struct arena *arena)
{
    text_list paths = {0};
    add_entries(&paths, catalog_with_name(&finder->catalog, path_base_name(path)));
    if (!finder->foreign && *path == '/')
        add_path(&paths, under_root(finder, path, arena));
    return paths;
}

/* No path that an upload names may be opened. */
static bool is_uploaded(const struct finder *finder, const struct elf_file *file)
{
    return !file->path ||
           (finder->foreign && finder->symbol_store && text_starts_with(file->path, finder->symbol_store));
}

static void add_dwp_beside(const struct elf_file *file, struct arena *arena, text_list *paths)
{
    if (!file || !file->path)
        return;
    add_path(paths, arena_format(arena, "%s.dwp", file->path));
    int stem = (int)(strlen(file->path) - strlen(".debug"));
    if (text_ends_with(file->path, ".debug"))
        add_path(paths, arena_format(arena, "%.*s.dwp", stem, file->path));
}

static void add_named_dwo(const char *beside, const char *name, const char *compiled_in, struct arena *arena,
                          text_list *paths)
{
    add_path(paths, arena_format(arena, "%s/%s", beside, path_base_name(name)));
    if (*name == '/') {
        add_path(paths, name);
        return;
    }
    add_path(paths, arena_format(arena, "%s/%s", beside, name));
    if (compiled_in)
        add_path(paths,
                 arena_format(arena, "%s/%s/%s", *compiled_in == '/' ? "" : beside, compiled_in, name));
}

text_list finder_split_files(struct finder *finder, const struct found_files *files, const char *name,
                             const char *compiled_in, struct arena *arena)
{
    const struct elf_file *dwarf = files_dwarf(files);
    text_list paths = {0};
    add_dwp_beside(files->binary, arena, &paths);
    add_dwp_beside(files->debug, arena, &paths);
    if (finder->symbol_store && *dwarf->build_id)
        add_path(&paths, arena_format(arena, "%s/%s/dwp", finder->symbol_store, dwarf->build_id));
    if (!is_uploaded(finder, dwarf))
        add_named_dwo(folder_of(dwarf->path, arena), name, compiled_in, arena, &paths);
    add_entries(&paths, catalog_with_name(&finder->catalog, path_base_name(name)));
    add_entries(&paths, catalog_dwp_files(&finder->catalog));
    return paths;
}
