#include "host/capture/disk_usage.h"

#include "base/text.h"
#include "base/time.h"
#include "host/probe/files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *stored_prefix(enum stored_kind kind)
{
    return kind == STORED_CORE ? "core-" : "specimen-";
}

static bool is_crash(const struct stored_file *file)
{
    return file->kind == STORED_CORE || file->kind == STORED_SPECIMEN;
}

static const char *sidecar_of(struct disk_usage *disk_usage, const char *path)
{
    return arena_format(&disk_usage->arena, "%s.json", path);
}

static void add_file(struct disk_usage *disk_usage, const char *path, enum stored_kind kind)
{
    struct stat status, sidecar;
    if (fstatat(disk_usage->folder, path, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
        return;
    struct program_usage *program_usage = &disk_usage->programs.items[disk_usage->programs.count - 1];
    struct stored_file *file = vector_add(&disk_usage->files);
    *file = (struct stored_file){time_from_timespec(status.st_mtim), kind, path, status.st_size,
                                 disk_usage->programs.count - 1};
    if (is_crash(file)) {
        if (!fstatat(disk_usage->folder, sidecar_of(disk_usage, path), &sidecar, AT_SYMLINK_NOFOLLOW))
            file->bytes += sidecar.st_size;
        program_usage->crashes++;
        program_usage->newest_crash = MAX(program_usage->newest_crash, file->time);
    }
    if (kind == STORED_INCOMING)
        disk_usage->unwritten += MAX(0, status.st_size - status.st_blocks * 512);
    program_usage->bytes += file->bytes;
    disk_usage->bytes += file->bytes;
}

/* Its writer holds a lock on it. */
static void add_incoming(struct disk_usage *disk_usage, const char *path)
{
    GUARD(close) int fd = openat(disk_usage->folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd >= 0 && !flock(fd, LOCK_SH | LOCK_NB))
        unlinkat(disk_usage->folder, path, 0);
    else
        add_file(disk_usage, path, STORED_INCOMING);
}

static void add_binaries(struct disk_usage *disk_usage, const char *program)
{
    struct arena *arena = &disk_usage->arena;
    const char *folder = arena_format(arena, "%s/" BINARIES_FOLDER, program);
    GUARD(vector_release) text_list ids = kernel_names(arena, disk_usage->folder, folder);
    FOR_EACH (id, &ids) {
        const char *path = arena_format(arena, "%s/%s", folder, *id);
        GUARD(vector_release) text_list names = kernel_names(arena, disk_usage->folder, path);
        FOR_EACH (name, &names)
            if (text_is_made_of(*id, HEX_DIGITS))
                add_file(disk_usage, arena_format(arena, "%s/%s", path, *name), STORED_BINARY);
    }
}

static void add_program(struct disk_usage *disk_usage, const char *program)
{
    int fd = openat(disk_usage->folder, program, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    GUARD(closedir) DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    vector_add(&disk_usage->programs);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing));) {
        const char *path = arena_format(&disk_usage->arena, "%s/%s", program, item->d_name);
        if (text_starts_with(item->d_name, INCOMING_PREFIX))
            add_incoming(disk_usage, path);
        for (enum stored_kind kind = STORED_CORE; kind <= STORED_SPECIMEN; kind++)
            if (text_starts_with(item->d_name, stored_prefix(kind)) &&
                !fnmatch("*-????????T??????Z-*-??????.zst", item->d_name, 0))
                add_file(disk_usage, path, kind);
    }
    add_binaries(disk_usage, program);
}

/* A binary is touched after each crash that uses it, so it always comes later than they do. */
static int oldest_first(const void *first, const void *second)
{
    const struct stored_file *a = first, *b = second;
    return COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

void disk_usage_list(struct disk_usage *disk_usage, int folder, const char *program)
{
    *disk_usage = (struct disk_usage){folder};
    GUARD(vector_release) text_list programs = kernel_names(&disk_usage->arena, folder, ".");
    add_program(disk_usage, program);
    FOR_EACH (other, &programs)
        if (strcmp(*other, program))
            add_program(disk_usage, *other);
    vector_sort(&disk_usage->files, oldest_first);
}

void disk_usage_release(struct disk_usage *disk_usage)
{
    vector_release(&disk_usage->files);
    vector_release(&disk_usage->programs);
    arena_release(&disk_usage->arena);
}

/* Gives the bytes that its removal will free. */
static int64_t doom(struct disk_usage *disk_usage, struct stored_file *file)
{
    struct program_usage *program_usage = &disk_usage->programs.items[file->program_usage];
    file->doomed = true;
    program_usage->bytes -= file->bytes;
    program_usage->crashes -= is_crash(file);
    return (int64_t)file->bytes;
}

static void remove_doomed(struct disk_usage *disk_usage)
{
    FOR_EACH (file, &disk_usage->files) {
        if (!file->doomed)
            continue;
        unlinkat(disk_usage->folder, file->path, 0);
        if (is_crash(file))
            unlinkat(disk_usage->folder, sidecar_of(disk_usage, file->path), 0);
        else
            unlinkat(disk_usage->folder,
                     arena_copy_span(&disk_usage->arena, file->path, path_base_name(file->path) - file->path),
                     AT_REMOVEDIR);
    }
}

static bool can_go(const struct stored_file *file)
{
    return !file->doomed && file->kind != STORED_INCOMING;
}

/* A program's newest crash stays, with its binaries. A specimen is small, and all that is left of its crash,
 * so nothing large is worth one. */
static bool is_spare(const struct disk_usage *disk_usage, const struct stored_file *file,
                     enum stored_kind wanted)
{
    return can_go(file) && (file->kind != STORED_SPECIMEN || wanted == STORED_SPECIMEN) &&
           file->time < disk_usage->programs.items[file->program_usage].newest_crash;
}

/* The oldest spare file of the program that holds the most. */
static struct stored_file *find_anothers(const struct disk_usage *disk_usage, enum stored_kind wanted)
{
    const struct program_usage *programs = disk_usage->programs.items;
    struct stored_file *best = NULL;
    FOR_EACH (file, &disk_usage->files)
        if (file->program_usage && is_spare(disk_usage, file, wanted) &&
            (!best || programs[file->program_usage].bytes > programs[best->program_usage].bytes))
            best = file;
    return best;
}

static int64_t present_room(const struct disk_usage *disk_usage, const struct room_limits *limits)
{
    struct statvfs disk;
    int64_t room = (int64_t)limits->quota - (int64_t)disk_usage->bytes;
    if (fstatvfs(disk_usage->folder, &disk) || !disk.f_blocks)
        return room;
    return MIN(room, (int64_t)(disk.f_bavail * disk.f_frsize) -
                         (int64_t)(limits->keep_free + disk_usage->unwritten));
}

uint64_t disk_usage_make_room(struct disk_usage *disk_usage, const struct room_limits *limits,
                              enum stored_kind kind, bool newcomer, uint64_t bytes)
{
    int64_t room = present_room(disk_usage, limits), wanted = (int64_t)bytes,
            expiry = time_now() - limits->keep_for;
    FOR_EACH (file, &disk_usage->files)
        if (room < wanted && can_go(file) && file->time < expiry)
            room += doom(disk_usage, file);
    FOR_EACH (file, &disk_usage->files)
        if (room < wanted && !file->program_usage && is_spare(disk_usage, file, kind))
            room += doom(disk_usage, file);
    FOR_EACH (file, &disk_usage->files)
        if (room < wanted && !file->program_usage && kind == STORED_SPECIMEN && can_go(file) &&
            is_crash(file))
            room += doom(disk_usage, file);
    bool may_take = newcomer && disk_usage->programs.items[0].bytes + bytes <= limits->quota / 2;
    for (struct stored_file *file; may_take && room < wanted && (file = find_anothers(disk_usage, kind));)
        room += doom(disk_usage, file);
    if (room < wanted)
        return 0;
    remove_doomed(disk_usage);
    return room;
}

void disk_usage_trim(struct disk_usage *disk_usage, const struct room_limits *limits)
{
    const struct program_usage *own = disk_usage->programs.items;
    int64_t excess = -(int64_t)limits->quota / 2;
    FOR_EACH (file, &disk_usage->files)
        if (!file->program_usage && (is_crash(file) || is_spare(disk_usage, file, STORED_SPECIMEN)))
            excess += (int64_t)file->bytes;
    FOR_EACH (file, &disk_usage->files)
        if (excess > 0 && !file->program_usage && file->kind == STORED_CORE &&
            is_spare(disk_usage, file, STORED_CORE))
            excess -= doom(disk_usage, file);
    FOR_EACH (file, &disk_usage->files) {
        if (file->program_usage || !is_spare(disk_usage, file, STORED_SPECIMEN))
            continue;
        if (is_crash(file) && excess <= 0 && own->crashes <= MOST_CRASHES_OF_A_PROGRAM)
            break;
        excess -= doom(disk_usage, file);
    }
    remove_doomed(disk_usage);
}
