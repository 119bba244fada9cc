#include "base/system/cache_folder.h"

#include "base/buffer.h"
#include "base/system/environment.h"
#include "base/text.h"
#include "base/time.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL "epicore-partial-"

struct cached {
    uint64_t used_at, size;
    char *path;
};

const char *cache_folder_default(struct arena *arena, const char *name)
{
    const char *caches = setting(arena, "XDG_CACHE_HOME", NULL), *home = setting(arena, "HOME", NULL);
    if (caches || home)
        return arena_format(arena, "%s%s/epicore/%s", caches ?: home, caches ? "" : "/.cache", name);
    return arena_format(arena, "/var/cache/epicore/%s", name);
}

/* The time of modification stays, since what is derived from a file goes by it. */
bool cache_folder_use(const char *path)
{
    if (access(path, R_OK))
        return false;
    utimensat(AT_FDCWD, path, (struct timespec[]){{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}, 0);
    return true;
}

/* The folder may be one that the user keeps other things in, so only names of the cache's own making match.
 */
static void find_own(const char *folder, glob_t *found)
{
    GUARD(buffer_release) struct buffer pattern = {.limit = MIB};
    for (const char *at = folder; *at; at++)
        buffer_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    size_t length = pattern.size;
    buffer_append_text(&pattern, "/" PARTIAL "??????");
    glob(buffer_text(&pattern), GLOB_NOSORT, NULL, found);
    buffer_truncate(&pattern, length);
    buffer_append_text(&pattern, "/");
    for (int digit = 1; digit < CACHE_KEY_SIZE; digit++)
        buffer_append_text(&pattern, "[0-9a-f]");
    buffer_append_text(&pattern, ".epicore/*");
    glob(buffer_text(&pattern), GLOB_NOSORT | GLOB_APPEND | GLOB_PERIOD, NULL, found);
}

static void evict(char *path)
{
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
}

uint64_t cache_folder_make_room(const char *folder, uint64_t limit, uint64_t room, int64_t used_before)
{
    glob_t found = {0};
    GUARD(vector_release) VECTOR(struct cached) files = {0};
    find_own(folder, &found);
    uint64_t bytes = 0;
    for (char **path = found.gl_pathv; path && *path; path++) {
        struct stat status;
        if (lstat(*path, &status) || !S_ISREG(status.st_mode))
            continue;
        int64_t used_at = time_from_timespec(status.st_atim);
        if (!text_starts_with(*path + strlen(folder), "/" PARTIAL)) {
            *vector_add(&files) = (struct cached){MAX(used_at, 0), status.st_size, *path};
            bytes += status.st_size;
        } else if (time_now() - time_from_timespec(status.st_mtim) > HOUR) {
            unlink(*path);
        }
    }
    vector_sort(&files, by_leading_key);
    uint64_t target = bytes + room > limit ? limit / 10 * 9 : limit;
    for (size_t i = 0;
         i < files.count && bytes + room > target && (int64_t)files.items[i].used_at < used_before; i++) {
        evict(files.items[i].path);
        bytes -= files.items[i].size;
    }
    globfree(&found);
    return bytes;
}
