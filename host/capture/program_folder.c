#include "host/capture/program_folder.h"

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

struct program_folder {
    struct arena arena;
    struct room_limits limits;
    const char *program, *path; /* the program's folder: its name, and the whole */
    int folder;                 /* of all programs; its lock guards the disk usage */
    bool newcomer;
};

struct incoming {
    struct program_folder *program_folder;
    enum stored_kind kind;
    const struct buffer *sidecar;
    char *path; /* NULL once it is kept */
    int fd;
    uint64_t size, reserved;
    uint8_t first[WITHHELD];
};

static struct program_folder *lock(struct program_folder *program_folder)
{
    TEMP_FAILURE_RETRY(flock(program_folder->folder, LOCK_EX));
    return program_folder;
}

static void unlock(struct program_folder *program_folder)
{
    flock(program_folder->folder, LOCK_UN);
}
DEFINE_GUARD(struct program_folder *, unlock)

/* The crashed process chose the name. */
static const char *safe_name(struct arena *arena, const char *name)
{
    char *safe = utf8_copy(arena, *name ? name : "_", MOST_NAME);
    for (char *at = safe; *at; at++)
        if (*at == '/' || iscntrl((unsigned char)*at) || (at == safe && strchr(".-", *at)))
            *at = '_';
    return safe;
}

struct program_folder *program_folder_open(const char *folder, const char *program,
                                           const struct room_limits *limits, struct error *error)
{
    GUARD(program_folder_close) struct program_folder *program_folder = NEW(struct program_folder);
    *program_folder = (struct program_folder){.limits = *limits, .folder = -1};
    program_folder->program = safe_name(&program_folder->arena, program);
    program_folder->path = arena_format(&program_folder->arena, "%s/%s", folder, program_folder->program);
    if (!folder_create(program_folder->path, error))
        return NULL;
    struct stat status;
    if (lstat(program_folder->path, &status) || !S_ISDIR(status.st_mode))
        return error_set(error, "%s is a link, and cores do not follow links", program_folder->path), NULL;
    if ((program_folder->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_set_errno(error, "%s", folder), NULL;
    GUARD(unlock) struct program_folder *locked = lock(program_folder);
    GUARD(disk_usage_release) struct disk_usage disk_usage;
    disk_usage_list(&disk_usage, locked->folder, locked->program);
    program_folder->newcomer = !disk_usage.programs.items[0].crashes;
    return TAKE(program_folder);
}

void program_folder_close(struct program_folder *program_folder)
{
    if (!program_folder)
        return;
    close_guard(&program_folder->folder);
    arena_release(&program_folder->arena);
    free(program_folder);
}

struct incoming *incoming_new(struct program_folder *program_folder, enum stored_kind kind,
                              const struct buffer *sidecar, struct error *error)
{
    GUARD(unlock) struct program_folder *locked = lock(program_folder);
    GUARD(incoming_free) struct incoming *file = NEW(struct incoming);
    *file = (struct incoming){locked, kind, sidecar,
                              must_format("%s/" INCOMING_PREFIX "XXXXXX", program_folder->path)};
    if ((file->fd = mkostemp(file->path, O_CLOEXEC)) < 0 || flock(file->fd, LOCK_EX))
        return error_set_errno(error, "cannot write in %s", program_folder->path), NULL;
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
    GUARD(unlock) struct program_folder *program_folder = lock(file->program_folder);
    GUARD(disk_usage_release) struct disk_usage disk_usage;
    disk_usage_list(&disk_usage, program_folder->folder, program_folder->program);
    uint64_t room = disk_usage_make_room(&disk_usage, &program_folder->limits, file->kind,
                                         program_folder->newcomer, size - file->reserved);
    if (!room)
        return failure(error, "no room in %s within --quota and --keep-free", program_folder->path);
    file->reserved = MIN(size + margin, file->reserved + room);
    return !ftruncate(file->fd, (off_t)file->reserved) ||
           failure_errno(error, "cannot write in %s", program_folder->path);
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
        return failure_errno(error, "cannot write in %s", file->program_folder->path);
    return true;
}

uint64_t incoming_size(const struct incoming *file)
{
    return file->size;
}

/* Its time is set under the lock, so that the order of the times is the order of arrival. */
static bool put_in_place(struct incoming *file, const char *folder, const char *path, struct error *error)
{
    GUARD(unlock) struct program_folder *program_folder = lock(file->program_folder);
    if (!folder_create(folder, error))
        return false;
    if (pwrite(file->fd, file->first, WITHHELD, 0) != WITHHELD || ftruncate(file->fd, (off_t)file->size) ||
        fchmod(file->fd, 0640) || fsync(file->fd) || rename(file->path, path))
        return failure_errno(error, "cannot write %s", path);
    free(TAKE(file->path));
    return !file->sidecar || file_replace(arena_format(&program_folder->arena, "%s.json", path),
                                          file->sidecar->data, file->sidecar->size, error);
}

static const char *keep(struct incoming *file, const char *folder, const char *name, struct error *error)
{
    const char *path = arena_format(&file->program_folder->arena, "%s/%s", folder, name);
    if (fdatasync(file->fd)) /* the bulk of it, before the others have to wait */
        return error_set_errno(error, "cannot write %s", path), NULL;
    if (!put_in_place(file, folder, path, error))
        return NULL;
    /* The file is in place, and worth keeping even where a folder cannot be synced. */
    const char *sidecar = arena_format(&file->program_folder->arena, "%s.json", path);
    UNUSED bool synced = (!file->sidecar || file_sync(sidecar, NULL)) && file_sync(folder, NULL);
    return path;
}

const char *incoming_keep_crash(struct incoming *file, int64_t time, int64_t pid, struct error *error)
{
    char stamp[TIME_TEXT_SIZE];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time / SECOND}, &(struct tm){0}));
    const char *unique = path_base_name(file->path) + strlen(INCOMING_PREFIX);
    return keep(file, file->program_folder->path,
                arena_format(&file->program_folder->arena, "%s%s-%" PRId64 "-%s.zst",
                             stored_prefix(file->kind), stamp, pid, unique),
                error);
}

static const char *folder_of_binary(struct program_folder *program_folder, const char *id)
{
    return arena_format(&program_folder->arena, "%s/" BINARIES_FOLDER "/%s", program_folder->path, id);
}

const char *incoming_keep_binary(struct incoming *file, const char *id, const char *name, struct error *error)
{
    return keep(file, folder_of_binary(file->program_folder, id),
                safe_name(&file->program_folder->arena, name), error);
}

bool program_folder_use_binary(struct program_folder *program_folder, const char *id, const char *name)
{
    const char *path = arena_format(&program_folder->arena, "%s/%s", folder_of_binary(program_folder, id),
                                    safe_name(&program_folder->arena, name));
    return !utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

void program_folder_trim(struct program_folder *program_folder)
{
    GUARD(unlock) struct program_folder *locked = lock(program_folder);
    GUARD(disk_usage_release) struct disk_usage disk_usage;
    disk_usage_list(&disk_usage, locked->folder, locked->program);
    disk_usage_trim(&disk_usage, &locked->limits);
}
