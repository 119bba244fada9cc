#include "host/probe/files.h"

#include "base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_TEXT = 65536, MOST_NAMES = 65536 };

static int open_to_read(int folder, const char *path)
{
    return openat(folder, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

char *kernel_text(struct arena *arena, int folder, const char *path)
{
    char text[MOST_TEXT];
    GUARD(close) int fd = open_to_read(folder, path);
    size_t size = 0;
    ssize_t got = -1;
    while (fd >= 0 && (got = read(fd, text + size, sizeof text - size)) > 0)
        size += got;
    return got < 0 ? NULL : text_trim(arena_copy_span(arena, text, size));
}

FILE *kernel_stream(int folder, const char *path)
{
    int fd = open_to_read(folder, path);
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");
    if (!stream)
        close_guard(&fd);
    return stream;
}

/* False unless the file holds one unsigned number: some read "N/A", and some fail. */
static bool read_count(int fd, uint64_t *count)
{
    char text[32], *end;
    ssize_t got = pread(fd, text, sizeof text - 1, 0);
    if (got <= 0 || !isdigit((unsigned char)*text))
        return false;
    text[got] = '\0';
    errno = 0;
    *count = strtoull(text, &end, 10);
    return !errno && !*text_trim(end);
}

/* A plain file may be replaced under its name, and an open descriptor would go on reading the old one. */
static bool is_sysfs(int fd)
{
    struct statfs system;
    return !fstatfs(fd, &system) && system.f_type == SYSFS_MAGIC;
}

bool kernel_count(struct open_counters *counters, int folder, const char *path, uint64_t *count)
{
    const int *held = map_get(&counters->by_path, path, strlen(path));
    if (held && read_count(*held, count))
        return true;
    int fd = open_to_read(folder, path);
    bool is_count = fd >= 0 && read_count(fd, count);
    if (!is_count || held || counters->count >= counters->most || !is_sysfs(fd)) {
        close_guard(&fd);
        return is_count;
    }
    counters->fds[counters->count] = fd;
    map_add(&counters->by_path, path, strlen(path))->value = &counters->fds[counters->count++];
    return true;
}

size_t open_counters_allowed(void)
{
    enum { FOR_OTHER_USES = 256 }; /* triggers, the database or the spool, and sockets */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur <= FOR_OTHER_USES)
        return 0;
    return MIN(limit.rlim_cur - FOR_OTHER_USES, MOST_OPEN_COUNTERS);
}

void open_counters_close(struct open_counters *counters)
{
    while (counters->count)
        close(counters->fds[--counters->count]);
    map_release(&counters->by_path);
}

int kernel_folder(int folder, const char *path)
{
    return openat(folder, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

text_list kernel_names(struct arena *arena, int folder, const char *path)
{
    text_list names = {0};
    int fd = openat(folder, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        close_guard(&fd);
        return names;
    }
    for (const struct dirent *item; names.count < MOST_NAMES && (item = readdir(listing));)
        if (*item->d_name != '.')
            *vector_add(&names) = arena_copy(arena, item->d_name);
    closedir(listing);
    vector_sort(&names, by_name);
    return names;
}

const char *kernel_field(struct arena *arena, const char *text, const char *key)
{
    for (const char *line = text; line; line = strchr(line, '\n'), line = line ? line + 1 : NULL) {
        if (!text_starts_with(line, key))
            continue;
        const char *value = line + strlen(key), *end = strchrnul(value, '\n');
        const char *colon = memchr(value, ':', end - value);
        /* "model" must not match "model name". */
        if (colon ? value + strspn(value, " \t") == colon : isblank((unsigned char)*value)) {
            value = colon ? colon + 1 : value;
            return text_trim(utf8_copy(arena, value, end - value));
        }
    }
    return NULL;
}
