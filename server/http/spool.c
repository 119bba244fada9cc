#include "server/http/spool.h"

#include "base/system/file.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PREFIX "upload-"
#define BYTES_BETWEEN_CHECKS (8 * MIB)

/* Not flock, which a child that was being started as the service was killed would still hold. */
static int take_lock(int folder_fd, const char *folder, struct error *error)
{
    int lock = openat(folder_fd, "lock", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0)
        return error_set_errno(error, "cannot write in %s", folder), -1;
    if (!lockf(lock, F_TLOCK, 0) || (errno != EAGAIN && errno != EACCES))
        return lock;
    close(lock);
    return error_set(error, "another 'epicore serve' uses this database, and holds %s", folder), -1;
}

int spool_folder_claim(const char *folder, struct error *error)
{
    GUARD(closedir) DIR *listing = !mkdir(folder, 0700) || errno == EEXIST ? opendir(folder) : NULL;
    if (!listing)
        return error_set_errno(error, "cannot make the folder %s", folder), -1;
    int lock = take_lock(dirfd(listing), folder, error);
    for (const struct dirent *item; lock >= 0 && (item = readdir(listing));)
        if (text_starts_with(item->d_name, PREFIX))
            unlinkat(dirfd(listing), item->d_name, 0);
    return lock;
}

static bool has_room(struct spool *spool, struct error *error)
{
    struct statvfs disk;
    spool->unchecked = 0;
    return fstatvfs(spool->fd, &disk) || !disk.f_blocks ||
           (uint64_t)disk.f_bavail * disk.f_frsize >= SPOOL_RESERVE ||
           failure(error, "the service's disk has less than 128 MiB free");
}

bool spool_open(struct spool *spool, const char *folder, struct error *error)
{
    GUARD(free) char *path = must_format("%s/" PREFIX "XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return failure_errno(error, "the service cannot store the upload");
    *spool = (struct spool){TAKE(path), fd};
    return has_room(spool, error);
}

bool spool_write(struct spool *spool, const char *bytes, size_t size, struct error *error)
{
    bool is_hole = !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
    spool->size += size;
    if (is_hole ? lseek(spool->fd, (off_t)size, SEEK_CUR) < 0 : !fd_write_all(spool->fd, bytes, size))
        return failure_errno(error, "the service cannot store the upload");
    return is_hole || (spool->unchecked += size) < BYTES_BETWEEN_CHECKS || has_room(spool, error);
}

bool spool_finish(struct spool *spool, struct error *error)
{
    return !ftruncate(spool->fd, (off_t)spool->size) ||
           failure_errno(error, "the service cannot store the upload");
}

void spool_release(struct spool *spool)
{
    if (!spool->path)
        return;
    unlink(spool->path);
    close(spool->fd);
    free(spool->path);
    *spool = (struct spool){0};
}
