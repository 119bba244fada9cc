#include "host/capture/holdings.h"

#include "base/text.h"
#include "base/time.h"
#include "host/probe/files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *held_prefix(enum held_kind kind)
{
    return kind == HELD_CORE ? "core-" : "specimen-";
}

static bool is_crash(const struct held *file)
{
    return file->kind == HELD_CORE || file->kind == HELD_SPECIMEN;
}

static const char *sidecar_of(struct holdings *holdings, const char *path)
{
    return arena_format(&holdings->arena, "%s.json", path);
}

static void add_file(struct holdings *holdings, const char *path, enum held_kind kind)
{
    struct stat status, sidecar;
    if (fstatat(holdings->folder, path, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
        return;
    struct holder *holder = &holdings->holders.items[holdings->holders.count - 1];
    struct held *file = vector_add(&holdings->files);
    *file = (struct held){time_from_timespec(status.st_mtim), kind, path, status.st_size,
                          holdings->holders.count - 1};
    if (is_crash(file)) {
        if (!fstatat(holdings->folder, sidecar_of(holdings, path), &sidecar, AT_SYMLINK_NOFOLLOW))
            file->bytes += sidecar.st_size;
        holder->crashes++;
        holder->newest_crash = MAX(holder->newest_crash, file->time);
    }
    if (kind == HELD_INCOMING)
        holdings->unwritten += MAX(0, status.st_size - status.st_blocks * 512);
    holder->bytes += file->bytes;
    holdings->bytes += file->bytes;
}

/* Its writer holds a lock on it. */
static void add_incoming(struct holdings *holdings, const char *path)
{
    GUARD(close) int fd = openat(holdings->folder, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd >= 0 && !flock(fd, LOCK_SH | LOCK_NB))
        unlinkat(holdings->folder, path, 0);
    else
        add_file(holdings, path, HELD_INCOMING);
}

static void add_binaries(struct holdings *holdings, const char *program)
{
    struct arena *arena = &holdings->arena;
    const char *folder = arena_format(arena, "%s/" BINARIES_FOLDER, program);
    GUARD(vector_release) text_list ids = kernel_names(arena, holdings->folder, folder);
    FOR_EACH (id, &ids) {
        const char *path = arena_format(arena, "%s/%s", folder, *id);
        GUARD(vector_release) text_list names = kernel_names(arena, holdings->folder, path);
        FOR_EACH (name, &names)
            if (text_is_made_of(*id, HEX_DIGITS))
                add_file(holdings, arena_format(arena, "%s/%s", path, *name), HELD_BINARY);
    }
}

static void add_program(struct holdings *holdings, const char *program)
{
    int fd = openat(holdings->folder, program, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    GUARD(closedir) DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    vector_add(&holdings->holders);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing));) {
        const char *path = arena_format(&holdings->arena, "%s/%s", program, item->d_name);
        if (text_starts_with(item->d_name, INCOMING_PREFIX))
            add_incoming(holdings, path);
        for (enum held_kind kind = HELD_CORE; kind <= HELD_SPECIMEN; kind++)
            if (text_starts_with(item->d_name, held_prefix(kind)) &&
                !fnmatch("*-????????T??????Z-*-??????.zst", item->d_name, 0))
                add_file(holdings, path, kind);
    }
    add_binaries(holdings, program);
}

/* A binary is touched after each crash that uses it, so it always comes later than they do. */
static int oldest_first(const void *first, const void *second)
{
    const struct held *a = first, *b = second;
    return COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

void holdings_list(struct holdings *holdings, int folder, const char *program)
{
    *holdings = (struct holdings){folder};
    GUARD(vector_release) text_list programs = kernel_names(&holdings->arena, folder, ".");
    add_program(holdings, program);
    FOR_EACH (other, &programs)
        if (strcmp(*other, program))
            add_program(holdings, *other);
    vector_sort(&holdings->files, oldest_first);
}

void holdings_release(struct holdings *holdings)
{
    vector_release(&holdings->files);
    vector_release(&holdings->holders);
    arena_release(&holdings->arena);
}

/* Gives the bytes that its removal will free. */
static int64_t doom(struct holdings *holdings, struct held *file)
{
    struct holder *holder = &holdings->holders.items[file->holder];
    file->doomed = true;
    holder->bytes -= file->bytes;
    holder->crashes -= is_crash(file);
    return (int64_t)file->bytes;
}

static void remove_doomed(struct holdings *holdings)
{
    FOR_EACH (file, &holdings->files) {
        if (!file->doomed)
            continue;
        unlinkat(holdings->folder, file->path, 0);
        if (is_crash(file))
            unlinkat(holdings->folder, sidecar_of(holdings, file->path), 0);
        else
            unlinkat(holdings->folder,
                     arena_copy_span(&holdings->arena, file->path, path_base_name(file->path) - file->path),
                     AT_REMOVEDIR);
    }
}

static bool can_go(const struct held *file)
{
    return !file->doomed && file->kind != HELD_INCOMING;
}

/* A program's newest crash stays, with its binaries. A specimen is small, and all that is left of its crash,
 * so nothing large is worth one. */
static bool is_spare(const struct holdings *holdings, const struct held *file, enum held_kind wanted)
{
    return can_go(file) && (file->kind != HELD_SPECIMEN || wanted == HELD_SPECIMEN) &&
           file->time < holdings->holders.items[file->holder].newest_crash;
}

/* The oldest spare file of the program that holds the most. */
static struct held *find_anothers(const struct holdings *holdings, enum held_kind wanted)
{
    const struct holder *holders = holdings->holders.items;
    struct held *best = NULL;
    FOR_EACH (file, &holdings->files)
        if (file->holder && is_spare(holdings, file, wanted) &&
            (!best || holders[file->holder].bytes > holders[best->holder].bytes))
            best = file;
    return best;
}

static int64_t present_room(const struct holdings *holdings, const struct room_limits *limits)
{
    struct statvfs disk;
    int64_t room = (int64_t)limits->quota - (int64_t)holdings->bytes;
    if (fstatvfs(holdings->folder, &disk) || !disk.f_blocks)
        return room;
    return MIN(room,
               (int64_t)(disk.f_bavail * disk.f_frsize) - (int64_t)(limits->keep_free + holdings->unwritten));
}

uint64_t holdings_make_room(struct holdings *holdings, const struct room_limits *limits, enum held_kind kind,
                            bool newcomer, uint64_t bytes)
{
    int64_t room = present_room(holdings, limits), wanted = (int64_t)bytes,
            expiry = time_now() - limits->keep_for;
    FOR_EACH (file, &holdings->files)
        if (room < wanted && can_go(file) && file->time < expiry)
            room += doom(holdings, file);
    FOR_EACH (file, &holdings->files)
        if (room < wanted && !file->holder && is_spare(holdings, file, kind))
            room += doom(holdings, file);
    FOR_EACH (file, &holdings->files)
        if (room < wanted && !file->holder && kind == HELD_SPECIMEN && can_go(file) && is_crash(file))
            room += doom(holdings, file);
    bool may_take = newcomer && holdings->holders.items[0].bytes + bytes <= limits->quota / 2;
    for (struct held *file; may_take && room < wanted && (file = find_anothers(holdings, kind));)
        room += doom(holdings, file);
    if (room < wanted)
        return 0;
    remove_doomed(holdings);
    return room;
}

void holdings_trim(struct holdings *holdings, const struct room_limits *limits)
{
    const struct holder *own = holdings->holders.items;
    int64_t excess = -(int64_t)limits->quota / 2;
    FOR_EACH (file, &holdings->files)
        if (!file->holder && (is_crash(file) || is_spare(holdings, file, HELD_SPECIMEN)))
            excess += (int64_t)file->bytes;
    FOR_EACH (file, &holdings->files)
        if (excess > 0 && !file->holder && file->kind == HELD_CORE && is_spare(holdings, file, HELD_CORE))
            excess -= doom(holdings, file);
    FOR_EACH (file, &holdings->files) {
        if (file->holder || !is_spare(holdings, file, HELD_SPECIMEN))
            continue;
        if (is_crash(file) && excess <= 0 && own->crashes <= MOST_CRASHES_OF_A_PROGRAM)
            break;
        excess -= doom(holdings, file);
    }
    remove_doomed(holdings);
}
