/* Files, folders, and pipes, which are spooled. */
#include "ingest/sources/listing.h"

#include "base/stop.h"
#include "base/system/environment.h"
#include "base/text.h"
#include "base/time.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_DEPTH = 64, MOST_ARTIFACT_FILES = 20000, SPOOL_CHUNK = 256 << 10 };

static bool add_file(struct source_listing *listing, const char *path, const char *folder,
                     const struct stat *status)
{
    int64_t modified = MAX(0, MIN(time_from_timespec(status->st_mtim), UINT32_MAX * SECOND));
    return listing_add(listing, (struct source_entry){.source = path,
                                                      .location = path,
                                                      .folder = folder,
                                                      .stamp = stamp_of_file(status),
                                                      .size = status->st_size,
                                                      .modified = modified,
                                                      .named = !folder});
}

static bool walk(struct source_listing *listing, const char *root, const char *path, int depth);

/* Links to files are followed, and links to folders are not, since they can loop. */
static bool visit(struct source_listing *listing, const char *root, int folder, const char *path, int depth)
{
    struct stat status;
    if (fstatat(folder, path_base_name(path), &status, AT_SYMLINK_NOFOLLOW)) {
        if (errno != ENOENT)
            listing_fail(listing, path, strerror(errno));
        return true;
    }
    if (S_ISDIR(status.st_mode))
        return walk(listing, root, path, depth + 1);
    if (S_ISLNK(status.st_mode) && stat(path, &status))
        return true;
    return !S_ISREG(status.st_mode) || add_file(listing, path, root, &status);
}

/* False ends the whole walk. */
static bool walk(struct source_listing *listing, const char *root, const char *path, int depth)
{
    GUARD(closedir) DIR *folder = depth <= MOST_DEPTH ? opendir(path) : NULL;
    if (!folder) {
        if (depth > MOST_DEPTH || (errno != ENOENT && strcmp(path_base_name(path), "lost+found")))
            listing_fail(listing, path, depth > MOST_DEPTH ? "more than 64 folders deep" : strerror(errno));
        return true;
    }
    *vector_add(&listing->listed) = path;
    for (const struct dirent *item; (errno = 0, item = readdir(folder));) {
        if (!strcmp(item->d_name, ".") || !strcmp(item->d_name, ".."))
            continue;
        const char *child = arena_format(&listing->arena, "%s/%s", path[1] ? path : "", item->d_name);
        if (stop_requested() || !visit(listing, root, dirfd(folder), child, depth))
            return false;
    }
    if (errno)
        listing_fail(listing, path, strerror(errno));
    return true;
}

/* A folder of modest size may be an unpacked artifact, and is worth searching for binaries. */
static void add_folder(struct source_listing *listing, const char *path)
{
    size_t first = listing->entries.count;
    walk(listing, path, path, 0);
    if (listing->entries.count - first > MOST_ARTIFACT_FILES)
        for (size_t i = first; i < listing->entries.count; i++)
            listing->entries.items[i].folder = NULL;
}

/* Pages of zeros become holes, which take no room and do not count against the quota. */
static bool spool_write(struct source_listing *listing, int spool, const char *bytes, size_t size,
                        struct error *error)
{
    if (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1))
        return lseek(spool, (off_t)size, SEEK_CUR) >= 0 || failure_errno(error, "cannot spool it");
    if (size > listing->spool_limit)
        return failure(error, "too large to spool; raise --spool-limit, or give it as a file");
    listing->spool_limit -= size;
    return fd_write_all(spool, bytes, size) || failure_errno(error, "cannot spool it under $TMPDIR");
}

static bool spool_copy(struct source_listing *listing, int input, int spool, int64_t *size,
                       struct error *error)
{
    GUARD(free) char *chunk = must_allocate(SPOOL_CHUNK, 1);
    while (!stop_requested()) {
        if (poll(&(struct pollfd){input, POLLIN}, 1, 200) <= 0)
            continue;
        ssize_t got = read(input, chunk, SPOOL_CHUNK);
        if (got < 0 && errno != EAGAIN)
            return failure_errno(error, "cannot read it");
        if (!got)
            return !ftruncate(spool, *size) || failure_errno(error, "cannot spool it");
        if (got > 0 && !spool_write(listing, spool, chunk, got, error))
            return false;
        if ((*size += MAX(got, 0)) > (int64_t)(1024 * GIB))
            return failure(error, "larger than 1 TiB");
    }
    return failure(error, "stopped");
}

/* The spool has no name, so that nothing is left behind; a child opens it through this process. */
static bool add_pipe(struct source_listing *listing, const char *name, int input, struct error *error)
{
    if (isatty(input))
        return failure(error, "it is a terminal; pipe a core in, or name a file");
    char *path = arena_format(&listing->arena, "%s/epicore-XXXXXX",
                              setting(&listing->arena, "TMPDIR", NULL) ?: "/var/tmp");
    int spool = mkostemp(path, O_CLOEXEC);
    if (spool < 0)
        return failure_errno(error, "cannot spool it at %s; set TMPDIR", path);
    unlink(path);
    *vector_add(&listing->spools) = spool;
    struct source_entry entry = {.source = name, .named = true};
    entry.location = arena_format(&listing->arena, "/proc/%d/fd/%d", (int)getpid(), spool);
    if (!spool_copy(listing, input, spool, &entry.size, error))
        return false;
    listing_add(listing, entry);
    return true;
}

/* The folder is resolved and the name is kept: a link's own name may carry the facts. */
static const char *absolute(struct arena *arena, const char *path, bool is_folder)
{
    const char *name = is_folder ? "" : path_base_name(path);
    const char *folder = is_folder ? path : name == path ? "." : arena_copy_span(arena, path, name - path);
    GUARD(free) char *resolved = realpath(folder, NULL);
    if (!resolved)
        return arena_copy(arena, path);
    return arena_format(arena, "%s%s%s", resolved, is_folder || !resolved[1] ? "" : "/", name);
}

static bool list_path(struct source_listing *listing, const char *path, struct error *error)
{
    struct stat status;
    if (!strcmp(path, "-") || !strcmp(path, "/dev/stdin"))
        return add_pipe(listing, "stdin", STDIN_FILENO, error);
    if (stat(path, &status))
        return failure(error, "%s", strerror(errno));
    if (S_ISFIFO(status.st_mode)) {
        GUARD(close) int input = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        return input < 0 ? failure(error, "%s", strerror(errno)) : add_pipe(listing, path, input, error);
    }
    path = absolute(&listing->arena, path, S_ISDIR(status.st_mode));
    if (S_ISDIR(status.st_mode))
        add_folder(listing, path);
    else if (S_ISREG(status.st_mode))
        add_file(listing, path, NULL, &status);
    else
        return failure(error, "not a file, a folder or a pipe");
    return true;
}

void listing_add_local(struct source_listing *listing, const char *path)
{
    struct error error;
    const char *name = strcmp(path, "-") ? path : "stdin";
    *vector_add(&listing->listed) = name;
    if (!list_path(listing, path, &error))
        listing_fail(listing, name, error.message);
}
