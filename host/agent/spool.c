#include "host/agent/spool.h"

#include "base/system/file.h"
#include "host/probe/files.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

/* A file is closed before it would pass this, or a quarter of the limit. */
#define SPOOL_FILE_BYTES (512 * KIB)
enum { NUMBER_DIGITS = 12 };

struct spool_file {
    uint64_t number, size;
};

struct sample_spool {
    char *path;
    int folder;
    int newest;                      /* open while the last of `files` takes more lines */
    VECTOR(struct spool_file) files; /* oldest first */
    uint64_t limit, bytes, last_number, dropped;
};

struct file_name {
    char text[32];
};

static struct file_name name_of(uint64_t number)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%0*" PRIu64 ".jsonl", NUMBER_DIGITS, number);
    return name;
}

/* A power cut can leave half a line, or zeros, at the end of the file that was being written. */
static size_t whole_lines(const struct buffer *text)
{
    const char *end = memrchr(buffer_text(text), '\n', strlen(buffer_text(text)));
    return end ? (size_t)(end + 1 - text->data) : 0;
}

/* Somebody may have imported the file and deleted it. */
static bool read_lines(const struct sample_spool *spool, uint64_t number, struct buffer *lines,
                       struct error *error)
{
    GUARD(free) char *path = must_format("%s/%s", spool->path, name_of(number).text);
    bool read = file_read(path, lines, error);
    buffer_truncate(lines, read ? whole_lines(lines) : 0);
    return read || (access(path, F_OK) && errno == ENOENT);
}

static void mend_last_file(struct sample_spool *spool)
{
    struct spool_file *last = &spool->files.items[spool->files.count - 1];
    GUARD(buffer_release) struct buffer lines = {.limit = last->size};
    if (!read_lines(spool, last->number, &lines, NULL))
        return;
    GUARD(close) int fd = openat(spool->folder, name_of(last->number).text, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (fd >= 0 && lines.size < last->size && !ftruncate(fd, (off_t)lines.size)) {
        spool->bytes -= last->size - lines.size;
        last->size = lines.size;
    }
}

static void find_files(struct sample_spool *spool)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) text_list names = kernel_names(&arena, spool->folder, ".");
    FOR_EACH (name, &names) {
        uint64_t number = strtoull(*name, NULL, 10);
        struct stat status;
        if (!number || strcmp(*name, name_of(number).text) ||
            fstatat(spool->folder, *name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
            continue;
        *vector_add(&spool->files) = (struct spool_file){number, status.st_size};
        spool->bytes += status.st_size;
        spool->last_number = MAX(spool->last_number, number);
    }
    vector_sort(&spool->files, by_leading_key);
    if (spool->files.count)
        mend_last_file(spool);
}

struct sample_spool *sample_spool_open(const char *folder, uint64_t limit, struct error *error)
{
    GUARD(sample_spool_close) struct sample_spool *spool = NEW(struct sample_spool);
    *spool = (struct sample_spool){must_copy(folder), -1, -1, .limit = limit};
    if (!folder_create(folder, error))
        return NULL;
    if ((spool->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 || access(folder, W_OK))
        return error_set_errno(error, "cannot use the spool %s", folder), NULL;
    if (flock(spool->folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return error_set(error, "another agent uses the spool %s", folder), NULL;
    find_files(spool);
    return TAKE(spool);
}

static void seal(struct sample_spool *spool)
{
    close_guard(&spool->newest);
    spool->newest = -1;
}

void sample_spool_close(struct sample_spool *spool)
{
    if (!spool)
        return;
    seal(spool);
    close_guard(&spool->folder);
    vector_release(&spool->files);
    free(spool->path);
    free(spool);
}

static void forget_oldest(struct sample_spool *spool)
{
    if (spool->files.count == 1)
        seal(spool);
    spool->bytes -= spool->files.items[0].size;
    vector_remove(&spool->files, 0);
}

void sample_spool_remove(struct sample_spool *spool, uint64_t number)
{
    if (!spool->files.count || spool->files.items[0].number != number)
        return;
    unlinkat(spool->folder, name_of(number).text, 0);
    forget_oldest(spool);
}

/* Somebody may have imported the files and deleted them. */
static bool newest_takes(const struct sample_spool *spool, size_t size)
{
    struct stat status;
    return spool->newest >= 0 && !fstat(spool->newest, &status) && status.st_nlink &&
           status.st_size + size <= MIN(SPOOL_FILE_BYTES, spool->limit / 4);
}

static bool begin_file(struct sample_spool *spool)
{
    seal(spool);
    spool->newest = openat(spool->folder, name_of(++spool->last_number).text,
                           O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (spool->newest >= 0)
        *vector_add(&spool->files) = (struct spool_file){spool->last_number};
    return spool->newest >= 0;
}

bool sample_spool_append(struct sample_spool *spool, const struct buffer *line, struct error *error)
{
    if (line->size > spool->limit)
        return failure(error, "a sample of %zu bytes does not fit in the spool; raise --spool-limit",
                       line->size);
    while (spool->bytes + line->size > spool->limit) {
        uint64_t oldest = spool->files.items[0].number;
        spool->dropped += !faccessat(spool->folder, name_of(oldest).text, F_OK, 0);
        sample_spool_remove(spool, oldest);
    }
    if (!newest_takes(spool, line->size) && !begin_file(spool))
        return failure_errno(error, "cannot write in the spool %s", spool->path);
    struct spool_file *file = &spool->files.items[spool->files.count - 1];
    if (!fd_write_all(spool->newest, line->data, line->size)) {
        error_set_errno(error, "cannot write in the spool %s", spool->path);
        if (ftruncate(spool->newest, (off_t)file->size))
            seal(spool);
        return false;
    }
    file->size += line->size;
    spool->bytes += line->size;
    return true;
}

uint64_t sample_spool_files_dropped(const struct sample_spool *spool)
{
    return spool->dropped;
}

bool sample_spool_read_oldest(struct sample_spool *spool, uint64_t *number, struct buffer *lines,
                              struct error *error)
{
    *number = spool->files.count ? spool->files.items[0].number : 0;
    if (spool->files.count == 1)
        seal(spool);
    if (!*number || read_lines(spool, *number, lines, error))
        return true;
    forget_oldest(spool);
    return false;
}

bool sample_spool_has_backlog(const struct sample_spool *spool)
{
    return spool->files.count > (spool->newest >= 0);
}
