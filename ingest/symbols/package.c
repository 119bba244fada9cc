#include "ingest/symbols/package.h"

#include "base/cursor.h"
#include "base/system/file.h"
#include "base/text.h"
#include "ingest/sources/stamp.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

/* The file in the cache that says what a package gave: its problem, then each member and its path. */
#define CONTENTS "contents"
#define MOST_CONTENTS_BYTES (256 * MIB)

const char *member_name(const char *member)
{
    const char *mark = strrchr(member, '#');
    const char *name = path_base_name(mark ? mark + 1 : member);
    return strspn(name, ".") == strlen(name) || strlen(name) > 255 ? "binary" : name;
}

bool member_has_symbols(const struct unpacked *file)
{
    bool is_object = text_ends_with(file->member, ".o") || strstr(member_name(file->member), ".ko");
    return file->form == FORM_BINARY || (!is_object && is_symbol_file(stream_peek(file->stream)));
}

const char *member_save(const struct unpacked *file, struct symbol_cache *cache, struct arena *arena,
                        struct error *error)
{
    GUARD(cache_file_free) struct cache_file *saved = cache_file_new(cache, error);
    if (!saved)
        return NULL;
    for (struct block block; (block = stream_read(file->stream)).size;)
        if (!cache_file_write(saved, block.bytes, block.size, error))
            return NULL;
    if (file->stream->state != STREAM_ENDED) {
        error_set(error, "cut short or damaged");
        return NULL;
    }
    return cache_file_keep(saved, arena, NULL, member_name(file->member), error);
}

bool package_is_possible(const char *path)
{
    struct stat status;
    uint8_t head[STREAM_PEEK];
    GUARD(close) int fd = file_open_regular(path, &status);
    ssize_t got = fd < 0 ? -1 : fd_read_at(fd, head, sizeof head, 0);
    return got >= 0 && !is_symbol_file((struct block){head, (size_t)got});
}

bool package_has_usual_name(const char *path)
{
    static const char *const ENDINGS[] = {".deb", ".ddeb", ".rpm", ".tar", ".tgz", ".txz", ".zip"};
    const char *name = path_base_name(path);
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        if (text_ends_with(name, ENDINGS[i]))
            return true;
    return strstr(name, ".tar.") || strstr(name, ".debug.") || strstr(name, ".dwp.");
}

struct package_reading {
    struct package *package;
    const struct package_options *options;
    bool lost_a_file; /* for a cause that may pass, such as a full disk */
};

static void note_damage(void *context, const char *member, const char *reason)
{
    struct package *package = ((struct package_reading *)context)->package;
    if (!package->problem)
        package->problem = *member ? arena_format(&package->arena, "%s: %s", member + 1, reason)
                                   : arena_copy(&package->arena, reason);
}

static bool take_file(void *context, const struct unpacked *file)
{
    struct package_reading *reading = context;
    struct package *package = reading->package;
    if (!member_has_symbols(file))
        return file->form != FORM_CORE || !reading->options->stops_at_core;
    if (package->files.count == MOST_PACKAGE_FILES) {
        note_damage(reading, "", "it has more than 100,000 binaries; the rest were not read");
        return false;
    }
    struct error error;
    const char *path = member_save(file, reading->options->cache, &package->arena, &error);
    if (path) {
        *vector_add(&package->files) = (struct package_file){arena_copy(&package->arena, file->member), path};
    } else {
        note_damage(reading, file->member, error.message);
        reading->lost_a_file = true;
    }
    return true;
}

static void show_progress(void *context)
{
    const struct package_options *options = ((struct package_reading *)context)->options;
    if (options->progress)
        options->progress(options->context);
}

static bool are_all_cached(const struct package *package)
{
    FOR_EACH (file, &package->files)
        if (!cache_folder_use(file->path))
            return false;
    return true;
}

static bool recall_contents(struct package *package, const struct symbol_cache *cache, const char *key)
{
    GUARD(buffer_release) struct buffer bytes = {.limit = MOST_CONTENTS_BYTES};
    const char *path = symbol_cache_find(cache, &package->arena, key, CONTENTS);
    if (!path || !file_read(path, &bytes, NULL))
        return false;
    struct cursor texts =
        cursor_over(arena_copy_span(&package->arena, buffer_text(&bytes), bytes.size), bytes.size);
    const char *problem = cursor_text(&texts);
    while (texts.left) {
        struct package_file *file = vector_add(&package->files);
        file->member = cursor_text(&texts);
        file->path = cursor_text(&texts);
    }
    if (texts.failed || !are_all_cached(package)) {
        package->files.count = 0;
        return false;
    }
    package->problem = *problem ? problem : NULL;
    return true;
}

/* If this fails, the package is unpacked again next time. */
static void keep_contents(struct package *package, struct symbol_cache *cache, const char *key)
{
    GUARD(buffer_release) struct buffer bytes = {.limit = MOST_CONTENTS_BYTES};
    struct error ignored;
    buffer_printf(&bytes, "%s%c", package->problem ?: "", '\0');
    FOR_EACH (file, &package->files)
        buffer_printf(&bytes, "%s%c%s%c", file->member, '\0', file->path, '\0');
    GUARD(cache_file_free)
    struct cache_file *saved = bytes.overflowed ? NULL : cache_file_new(cache, &ignored);
    if (saved && cache_file_write(saved, bytes.data, bytes.size, &ignored))
        cache_file_keep(saved, &package->arena, key, CONTENTS, &ignored);
}

static void read_package(struct package_reading *reading, int fd, const char *key)
{
    struct package *package = reading->package;
    GUARD(stream_free) struct stream *stream = stream_from_file(fd);
    unpack(stream, &(struct facts){0}, &(struct visitor){take_file, note_damage, show_progress, reading});
    if (!package->files.count)
        note_damage(reading, "", "it is no binary or debug file, and holds none");
    if (!are_all_cached(package))
        package->problem = "its binaries do not all fit in the symbol cache; raise --symbol-cache-limit";
    else if (!reading->lost_a_file)
        keep_contents(package, reading->options->cache, key);
}

void package_open(struct package *package, const char *path, const struct package_options *options)
{
    enum { PAUSE_MICROSECONDS = 20 * 1000, MOST_PAUSES = 30 * 1000 };
    struct package_reading reading = {package, options};
    struct stat status;
    GUARD(close) int fd = file_open_regular(path, &status);
    if (fd < 0) {
        note_damage(&reading, "", strerror(errno));
        return;
    }
    /* One process unpacks it, and the others then find it in the cache. */
    for (int pauses = 0; pauses < MOST_PAUSES && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
         pauses++) {
        show_progress(&reading);
        usleep(PAUSE_MICROSECONDS);
    }
    char key[CACHE_KEY_SIZE];
    uint64_t stamp = stamp_number(stamp_of_file(&status), status.st_ino);
    symbol_cache_key(arena_format(&package->arena, "package %" PRIx64 " %d %s", stamp, options->stops_at_core,
                                  options->cache->folder),
                     key);
    if (!recall_contents(package, options->cache, key))
        read_package(&reading, fd, key);
}

void package_release(struct package *package)
{
    vector_release(&package->files);
    arena_release(&package->arena);
}
