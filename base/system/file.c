#include "base/system/file.h"

#include "base/map.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

int file_open_regular(const char *path, struct stat *status)
{
    /* Opening a device can have effects of its own, so look first; the second look closes the race. */
    if (stat(path, status))
        return -1;
    if (S_ISREG(status->st_mode)) {
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
        if (fd < 0 || (!fstat(fd, status) && S_ISREG(status->st_mode)))
            return fd;
        close(fd);
    }
    errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return -1;
}

static bool read_to_end(int fd, const char *path, struct buffer *contents, struct error *error)
{
    char chunk[16384];
    for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk)));) {
        if (got < 0)
            return failure_errno(error, "%s", path);
        if (!buffer_append(contents, chunk, (size_t)got))
            return failure(error, "%s: larger than the limit of %zu bytes", path, contents->limit);
    }
    return true;
}

bool file_read(const char *path, struct buffer *contents, struct error *error)
{
    GUARD(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd < 0 ? failure_errno(error, "%s", path) : read_to_end(fd, path, contents, error);
}

/* Not through /dev/stdin, which cannot be opened when it is a socket. */
bool input_read(const char *path, struct buffer *contents, struct error *error)
{
    return strcmp(path, "-") ? file_read(path, contents, error)
                             : read_to_end(STDIN_FILENO, input_name(path), contents, error);
}

const char *input_name(const char *path)
{
    return strcmp(path, "-") ? path : "standard input";
}

bool file_replace(const char *path, const void *bytes, size_t size, struct error *error)
{
    GUARD(free) char *temporary = must_format("%s.%d.part", path, (int)gettid());
    unlink(temporary);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return failure_errno(error, "cannot write %s", path);
    bool written = fd_write_all(fd, bytes, size);
    if (!close(fd) && written && !rename(temporary, path))
        return true;
    error_set_errno(error, "cannot write %s", path);
    unlink(temporary);
    return false;
}

bool file_sync(const char *path, struct error *error)
{
    GUARD(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    return (fd >= 0 && !fsync(fd)) || failure_errno(error, "cannot write %s", path);
}

bool folder_create(const char *path, struct error *error)
{
    GUARD(free) char *prefix = must_format("%s/", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) && errno != EEXIST)
            return failure_errno(error, "cannot make the folder %s", prefix);
        *slash = '/';
    }
    struct stat status;
    return (!stat(path, &status) && S_ISDIR(status.st_mode)) || failure(error, "%s is not a folder", path);
}

DEFINE_GUARD(FTS *, fts_close)

uint64_t folder_bytes(const char *path)
{
    GUARD(fts_close)
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    struct map linked = {0};
    uint64_t bytes = 0;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        const struct stat *status = entry->fts_statp;
        if (entry->fts_info != FTS_F || map_get(&linked, &status->st_ino, sizeof status->st_ino))
            continue;
        if (status->st_nlink > 1)
            map_add(&linked, &status->st_ino, sizeof status->st_ino)->value = &linked;
        bytes += (uint64_t)status->st_size;
    }
    map_release(&linked);
    return bytes;
}

ssize_t fd_read_at(int fd, void *out, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, (char *)out + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

bool fd_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

static bool copy_range(int from, int to, off_t start, off_t end)
{
    if (end < 0 || lseek(to, start, SEEK_SET) < 0)
        return false;
    while (start < end) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendfile(to, from, &start, MIN((size_t)(end - start), GIB)));
        if (!sent)
            errno = ESTALE; /* it shrank */
        if (sent <= 0)
            return false;
    }
    return true;
}

bool fd_copy(int from, int to)
{
    for (off_t start, end = 0; (start = lseek(from, end, SEEK_DATA)) >= 0;) {
        end = lseek(from, start, SEEK_HOLE);
        if (!copy_range(from, to, start, end))
            return false;
    }
    struct stat status;
    return errno == ENXIO && !fstat(from, &status) && !ftruncate(to, status.st_size);
}

void allow_many_open_files(void)
{
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}
