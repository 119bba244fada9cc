#include "ingest/symbols/symbol_store.h"

#include "base/system/file.h"
#include "ingest/containers/form.h"
#include "ingest/symbols/whole.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

const char *symbol_store_kind_name(enum symbol_store_kind kind)
{
    static const char *const NAMES[SYMBOL_STORE_KIND_COUNT] = {"executable", "debuginfo", "dwp"};
    return NAMES[kind];
}

const char *symbol_store_beside(struct arena *arena, const char *database)
{
    return arena_format(arena, "%s.symbols", database);
}

const char *symbol_store_path(struct arena *arena, const char *symbol_store, const char *build_id,
                              enum symbol_store_kind kind)
{
    return arena_format(arena, "%s/%s/%s", symbol_store, build_id, symbol_store_kind_name(kind));
}

bool symbol_store_has(const char *symbol_store, const char *build_id, enum symbol_store_kind kind)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(elf_file_close)
    struct elf_file *file =
        is_build_id(build_id) ? elf_file_open(symbol_store_path(&arena, symbol_store, build_id, kind)) : NULL;
    return file && (kind != SYMBOL_STORE_DEBUGINFO || file->has_dwarf);
}

bool symbol_store_improves(const char *symbol_store, const char *build_id, bool lacks_binary)
{
    return symbol_store_has(symbol_store, build_id, SYMBOL_STORE_DEBUGINFO) ||
           (lacks_binary && symbol_store_has(symbol_store, build_id, SYMBOL_STORE_EXECUTABLE));
}

void symbol_store_touch(const char *symbol_store, const char *build_id)
{
    GUARD(free) char *folder = must_format("%s/%s", symbol_store, build_id);
    if (is_build_id(build_id))
        utimensat(AT_FDCWD, folder, NULL, 0);
}

static const char *why_not_elf(const char *path)
{
    uint8_t head[STREAM_PEEK];
    GUARD(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : fd_read_at(fd, head, sizeof head, 0);
    enum form form = form_of((struct block){head, (size_t)MAX(got, 0)});
    return form == FORM_CORE        ? "this is a core, not a binary"
           : form_is_streamed(form) ? "this file is compressed or an archive; send each ELF file unpacked"
                                    : "this is not a 64-bit little-endian ELF program, library or debug file";
}

static const char *why_unfit(const struct elf_file *file)
{
    if (!elf_is_whole(file->fd))
        return "this ELF file is cut short";
    if (file->is_dwp)
        return is_build_id(file->build_id) ? NULL : "a .dwp package must be sent under its binary's build id";
    if (!is_build_id(file->build_id))
        return "this ELF file has no build id; link it with -Wl,--build-id";
    if (!file->has_code && !file->has_dwarf && !file->has_symtab)
        return "this ELF file has no code, symbols or debug info";
    return NULL;
}

struct elf_file *symbol_store_examine(const char *path, const char *dwp_owner, struct error *error)
{
    GUARD(elf_file_close) struct elf_file *file = elf_file_open(path);
    if (file && file->is_dwp && is_build_id(dwp_owner))
        snprintf(file->build_id, sizeof file->build_id, "%s", dwp_owner);
    const char *fault = file ? why_unfit(file) : why_not_elf(path);
    if (fault)
        error_set(error, "%s", fault);
    return fault ? NULL : TAKE(file);
}

/* 0 for a file that is of no use under that name. */
static int worth(const struct elf_file *file, enum symbol_store_kind kind)
{
    if (!file)
        return 0;
    if (kind == SYMBOL_STORE_DWP || file->is_dwp)
        return kind == SYMBOL_STORE_DWP && file->is_dwp;
    if (kind == SYMBOL_STORE_EXECUTABLE)
        return file->has_code ? 1 + file->has_symtab : 0;
    return file->has_dwarf ? 2 : file->has_symtab && !file->has_code;
}

static bool copy_file(const char *from, const char *to)
{
    GUARD(close) int input = open(from, O_RDONLY | O_CLOEXEC);
    GUARD(close) int output = input < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return output >= 0 && fd_copy(input, output) && !fsync(output);
}

static bool install(const char *from, const char *path, struct error *error)
{
    GUARD(free) char *partial = must_format("%s.part", path);
    unlink(partial);
    bool installed = ((!link(from, partial) || copy_file(from, partial)) && !rename(partial, path)) ||
                     failure_errno(error, "cannot write %s", path);
    unlink(partial); /* rename leaves it if both names were one file already */
    return installed;
}

static bool install_if_better(const char *symbol_store, const struct elf_file *file, bool *stored,
                              struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    for (enum symbol_store_kind kind = 0; kind < SYMBOL_STORE_KIND_COUNT; kind++) {
        const char *path = symbol_store_path(&arena, symbol_store, file->build_id, kind);
        GUARD(elf_file_close) struct elf_file *present = elf_file_open(path);
        if (worth(file, kind) <= worth(present, kind))
            continue;
        if (!install(file->path, path, error))
            return false;
        *stored = true;
    }
    return true;
}

bool symbol_store_put(const char *symbol_store, const struct elf_file *file, bool *stored,
                      struct error *error)
{
    GUARD(free) char *folder = must_format("%s/%s", symbol_store, file->build_id);
    *stored = false;
    if (!file_sync(file->path, error) || !folder_create(folder, error))
        return false;
    GUARD(close) int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_EX); /* without it, the worse of two files that arrive together might stay */
    bool installed = install_if_better(symbol_store, file, stored, error);
    flock(lock, LOCK_UN);
    /* Even if nothing was stored: whoever stored it may not have got this far. */
    return installed && file_sync(folder, error) && file_sync(symbol_store, error);
}

static bool is_same(const char *path, const struct stat *status)
{
    struct stat other;
    return !stat(path, &other) && other.st_size == status->st_size;
}

static bool copy_build(const char *from, const char *to, const char *build_id, int64_t *files,
                       struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *folder = arena_format(&arena, "%s/%s", to, build_id), *last = NULL;
    ino_t last_inode = 0;
    bool changed = false;
    for (enum symbol_store_kind kind = 0; kind < SYMBOL_STORE_KIND_COUNT; kind++) {
        const char *source = symbol_store_path(&arena, from, build_id, kind),
                   *copy = symbol_store_path(&arena, to, build_id, kind);
        struct stat status;
        if (stat(source, &status)) {
            if (errno != ENOENT)
                return failure_errno(error, "%s", source);
            continue;
        }
        bool is_twin = last && status.st_ino == last_inode, is_there = is_same(copy, &status);
        if (!is_there && (!folder_create(folder, error) || !install(is_twin ? last : source, copy, error)))
            return false;
        changed |= !is_there;
        *files += !is_twin;
        last = copy;
        last_inode = status.st_ino;
    }
    return !changed || file_sync(folder, error);
}

bool symbol_store_copy(const char *from, const char *to, int64_t *files, struct error *error)
{
    GUARD(closedir) DIR *folder = opendir(from);
    *files = 0;
    if (!folder)
        return errno == ENOENT || failure_errno(error, "%s", from);
    if (mkdir(to, 0700) && errno != EEXIST)
        return failure_errno(error, "cannot make the folder %s", to);
    for (const struct dirent *item; (errno = 0, item = readdir(folder));)
        if (is_build_id(item->d_name) && !copy_build(from, to, item->d_name, files, error))
            return false;
    return errno ? failure_errno(error, "%s", from) : !*files || file_sync(to, error);
}
