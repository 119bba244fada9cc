#include "host/capture/shelf.h"

#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { WITHHELD = 4, MOST_NAME = 200 };

struct shelf {
    struct arena arena;
    struct room_limits limits;
    const char *program, *path; /* the program's folder: its name, and the whole */
    int folder;                 /* of all programs; its lock guards the holdings */
    bool newcomer;
};

struct incoming {
    struct shelf *shelf;
    enum held_kind kind;
    const struct buffer *sidecar;
    char *path; /* NULL once it is kept */
    int fd;
    uint64_t size, reserved;
    uint8_t first[WITHHELD];
};

static struct shelf *lock(struct shelf *shelf)
{
    TEMP_FAILURE_RETRY(flock(shelf->folder, LOCK_EX));
    return shelf;
}

static void unlock(struct shelf *shelf)
{
    flock(shelf->folder, LOCK_UN);
}
DEFINE_GUARD(struct shelf *, unlock)

/* The crashed process chose the name. */
static const char *safe_name(struct arena *arena, const char *name)
{
    char *safe = utf8_copy(arena, *name ? name : "_", MOST_NAME);
    for (char *at = safe; *at; at++)
        if (*at == '/' || iscntrl((unsigned char)*at) || (at == safe && strchr(".-", *at)))
            *at = '_';
    return safe;
}

struct shelf *shelf_open(const char *folder, const char *program, const struct room_limits *limits,
                         struct error *error)
{
    GUARD(shelf_close) struct shelf *shelf = NEW(struct shelf);
    *shelf = (struct shelf){.limits = *limits, .folder = -1};
    shelf->program = safe_name(&shelf->arena, program);
    shelf->path = arena_format(&shelf->arena, "%s/%s", folder, shelf->program);
    if (!folder_create(shelf->path, error))
        return NULL;
    struct stat status;
    if (lstat(shelf->path, &status) || !S_ISDIR(status.st_mode))
        return error_set(error, "%s is a link, and cores do not follow links", shelf->path), NULL;
    if ((shelf->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_set_errno(error, "%s", folder), NULL;
    GUARD(unlock) struct shelf *locked = lock(shelf);
    GUARD(holdings_release) struct holdings holdings;
    holdings_list(&holdings, locked->folder, locked->program);
    shelf->newcomer = !holdings.holders.items[0].crashes;
    return TAKE(shelf);
}

void shelf_close(struct shelf *shelf)
{
    if (!shelf)
        return;
    close_guard(&shelf->folder);
    arena_release(&shelf->arena);
    free(shelf);
}

struct incoming *incoming_new(struct shelf *shelf, enum held_kind kind, const struct buffer *sidecar,
                              struct error *error)
{
    GUARD(unlock) struct shelf *locked = lock(shelf);
    GUARD(incoming_free) struct incoming *file = NEW(struct incoming);
    *file =
        (struct incoming){locked, kind, sidecar, must_format("%s/" INCOMING_PREFIX "XXXXXX", shelf->path)};
    if ((file->fd = mkostemp(file->path, O_CLOEXEC)) < 0 || flock(file->fd, LOCK_EX))
        return error_set_errno(error, "cannot write in %s", shelf->path), NULL;
    return TAKE(file);
}

void incoming_free(struct incoming *file)
{
    if (!file)
        return;
    if (file->path && file->fd >= 0)
        unlink(file->path);
    close_guard(&file->fd);
    free(file->path);
    free(file);
}

/* A file's length is its reservation. Each costs a listing, so it takes more than it needs if that is free.
 */
static bool reserve(struct incoming *file, uint64_t size, uint64_t margin, struct error *error)
{
    size += file->sidecar ? file->sidecar->size : 0;
    if (size <= file->reserved)
        return true;
    GUARD(unlock) struct shelf *shelf = lock(file->shelf);
    GUARD(holdings_release) struct holdings holdings;
    holdings_list(&holdings, shelf->folder, shelf->program);
    uint64_t room =
        holdings_make_room(&holdings, &shelf->limits, file->kind, shelf->newcomer, size - file->reserved);
    if (!room)
        return failure(error, "no room in %s within --quota and --keep-free", shelf->path);
    file->reserved = MIN(size + margin, file->reserved + room);
    return !ftruncate(file->fd, (off_t)file->reserved) ||
           failure_errno(error, "cannot write in %s", shelf->path);
}

bool incoming_reserve(struct incoming *file, uint64_t size, struct error *error)
{
    return reserve(file, size, 0, error);
}

bool incoming_write(struct incoming *file, const void *bytes, size_t size, struct error *error)
{
    size_t withheld = MIN(size, WITHHELD - MIN(file->size, WITHHELD));
    if (!reserve(file, file->size + size, MIN(file->size / 4, 256 * MIB), error))
        return false;
    memcpy(file->first + MIN(file->size, WITHHELD), bytes, withheld);
    file->size += size;
    if ((withheld && lseek(file->fd, (off_t)withheld, SEEK_CUR) < 0) ||
        !fd_write_all(file->fd, (const char *)bytes + withheld, size - withheld))
        return failure_errno(error, "cannot write in %s", file->shelf->path);
    return true;
}

uint64_t incoming_size(const struct incoming *file)
{
    return file->size;
}

/* Its time is set under the lock, so that the order of the times is the order of arrival. */
static bool put_in_place(struct incoming *file, const char *folder, const char *path, struct error *error)
{
    GUARD(unlock) struct shelf *shelf = lock(file->shelf);
    if (!folder_create(folder, error))
        return false;
    if (pwrite(file->fd, file->first, WITHHELD, 0) != WITHHELD || ftruncate(file->fd, (off_t)file->size) ||
        fchmod(file->fd, 0640) || fsync(file->fd) || rename(file->path, path))
        return failure_errno(error, "cannot write %s", path);
    free(TAKE(file->path));
    return !file->sidecar || file_replace(arena_format(&shelf->arena, "%s.json", path), file->sidecar->data,
                                          file->sidecar->size, error);
}

static const char *keep(struct incoming *file, const char *folder, const char *name, struct error *error)
{
    const char *path = arena_format(&file->shelf->arena, "%s/%s", folder, name);
    if (fdatasync(file->fd)) /* the bulk of it, before the others have to wait */
        return error_set_errno(error, "cannot write %s", path), NULL;
    if (!put_in_place(file, folder, path, error))
        return NULL;
    /* The file is in place, and worth keeping even where a folder cannot be synced. */
    const char *sidecar = arena_format(&file->shelf->arena, "%s.json", path);
    UNUSED bool synced = (!file->sidecar || file_sync(sidecar, NULL)) && file_sync(folder, NULL);
    return path;
}

const char *incoming_keep_crash(struct incoming *file, int64_t time, int64_t pid, struct error *error)
{
    char stamp[TIME_TEXT_SIZE];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time / SECOND}, &(struct tm){0}));
    const char *unique = path_base_name(file->path) + strlen(INCOMING_PREFIX);
    return keep(file, file->shelf->path,
                arena_format(&file->shelf->arena, "%s%s-%" PRId64 "-%s.zst", held_prefix(file->kind), stamp,
                             pid, unique),
                error);
}

static const char *folder_of_binary(struct shelf *shelf, const char *id)
{
    return arena_format(&shelf->arena, "%s/" BINARIES_FOLDER "/%s", shelf->path, id);
}

const char *incoming_keep_binary(struct incoming *file, const char *id, const char *name, struct error *error)
{
    return keep(file, folder_of_binary(file->shelf, id), safe_name(&file->shelf->arena, name), error);
}

bool shelf_use_binary(struct shelf *shelf, const char *id, const char *name)
{
    const char *path =
        arena_format(&shelf->arena, "%s/%s", folder_of_binary(shelf, id), safe_name(&shelf->arena, name));
    return !utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

void shelf_trim(struct shelf *shelf)
{
    GUARD(unlock) struct shelf *locked = lock(shelf);
    GUARD(holdings_release) struct holdings holdings;
    holdings_list(&holdings, locked->folder, locked->program);
    holdings_trim(&holdings, &locked->limits);
}
