#include "analyzer/symbols/disk_cache.h"

#include "base/map.h"
#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <unistd.h>

enum { ALIGNMENT = 16, BLOCK = 4096 };
#define LARGE_ENTRY (1 * MIB)

struct record_head {
    uint64_t stamp;
    uint32_t size, checksum;
};

static uint64_t stamp_file(uint64_t stamp, const struct stat *status)
{
    const uint64_t facts[] = {stamp,
                              status->st_dev,
                              status->st_ino,
                              (uint64_t)status->st_size,
                              (uint64_t)status->st_mtim.tv_sec,
                              (uint64_t)status->st_mtim.tv_nsec};
    return hash_bytes(facts, sizeof facts);
}

/* Whoever can write to the folder chooses the names in a record, so it must be this user's alone. */
static bool is_usable(struct disk_cache *cache)
{
    struct stat folder, program;
    if (cache->state || !cache->folder)
        return cache->state == FOLDER_PRIVATE;
    cache->state = FOLDER_UNFIT;
    mode_t mask = umask(077);
    bool exists = !stat(cache->folder, &folder) ||
                  (folder_create(cache->folder, NULL) && !stat(cache->folder, &folder));
    umask(mask);
    if (!exists || folder.st_uid != geteuid() || folder.st_mode & 077 || stat("/proc/self/exe", &program))
        return false;
    cache->program_stamp = stamp_file(0, &program);
    char boot[64];
    GUARD(close) int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, boot, sizeof boot);
    cache->boot_stamp = length > 0 ? hash_bytes(boot, (size_t)length) : 0;
    cache->state = FOLDER_PRIVATE;
    return true;
}

struct disk_slot disk_slot_of(struct disk_cache *cache, const char *name, const struct found_files *files)
{
    const struct elf_file *const sources[] = {files->binary, files->debug, files->shared};
    if (!is_usable(cache))
        return (struct disk_slot){0};
    struct disk_slot slot = {cache, .stamp = cache->program_stamp};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (sources[i] && !sources[i]->path)
            return (struct disk_slot){0};
        slot.stamp = stamp_file(slot.stamp, sources[i] ? &sources[i]->status : &(struct stat){0});
    }
    /* Two builds that come to share a key only replace each other's entries. */
    if (text_is_made_of(name, HEX_DIGITS) && strlen(name) >= CACHE_KEY_SIZE - 1)
        memcpy(slot.key, name, CACHE_KEY_SIZE - 1);
    else
        snprintf(slot.key, sizeof slot.key, "%032" PRIx64, hash_bytes(name, strlen(name)));
    return slot;
}

static char *path_of(const struct disk_slot *slot, const char *name)
{
    return must_format("%s/%s.epicore/%s", slot->cache->folder, slot->key, name);
}

static size_t padded(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static struct cursor take_record(struct cursor *rest, struct record_head *head)
{
    cursor_read(rest, head, sizeof *head);
    struct cursor body = cursor_slice(rest, head->size);
    cursor_take(rest, padded(head->size) - head->size);
    return rest->failed ? *rest : body;
}

/* A run reads little of a large entry, so its checksum would be most of the cost. That is checked once for
 * each boot, and the nanoseconds of the file's time then say so. Any write to the file changes them. */
static long checked_mark(const struct disk_slot *slot, const struct stat *status)
{
    const uint64_t facts[] = {slot->cache->boot_stamp, status->st_ino, (uint64_t)status->st_size,
                              (uint64_t)status->st_mtim.tv_sec};
    bool is_marked = slot->cache->boot_stamp && (uint64_t)status->st_size >= LARGE_ENTRY;
    return is_marked ? (long)(hash_bytes(facts, sizeof facts) % 1000000000) : -1;
}

static void mark_as_checked(const struct disk_slot *slot, int fd, const struct stat *status)
{
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {status->st_mtim.tv_sec, checked_mark(slot, status)}};
    if (times[1].tv_nsec >= 0 && times[1].tv_nsec != status->st_mtim.tv_nsec)
        futimens(fd, times);
}

static bool is_sound(const struct disk_slot *slot, const char *name, struct cursor rest, bool was_checked)
{
    uint32_t seed = libdeflate_crc32(0, name, strlen(name));
    for (struct record_head head; rest.left;) {
        struct cursor body = take_record(&rest, &head);
        if (body.failed || head.stamp != slot->stamp ||
            (!was_checked && head.checksum != libdeflate_crc32(seed, body.at, body.left)))
            return false;
    }
    return true;
}

bool disk_entry_open(const struct disk_slot *slot, const char *name, struct disk_entry *entry)
{
    struct stat status;
    if (!slot->cache)
        return false;
    GUARD(free) char *path = path_of(slot, name);
    GUARD(close) int fd = file_open_regular(path, &status);
    void *mapping = fd < 0 ? MAP_FAILED : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return false;
    *entry = (struct disk_entry){mapping, (size_t)status.st_size};
    bool was_checked = status.st_mtim.tv_nsec == checked_mark(slot, &status);
    if (is_sound(slot, name, cursor_over(mapping, entry->size), was_checked)) {
        mark_as_checked(slot, fd, &status);
        cache_folder_use(path);
        return true;
    }
    disk_entry_close(entry);
    unlink(path);
    return false;
}

struct cursor disk_entry_next(struct disk_entry *entry)
{
    struct record_head head;
    struct cursor rest = cursor_over(entry->mapping, entry->size);
    cursor_take(&rest, entry->next);
    struct cursor body = take_record(&rest, &head);
    entry->next = entry->size - rest.left;
    return body;
}

void disk_entry_close(struct disk_entry *entry)
{
    if (entry->mapping)
        munmap(entry->mapping, entry->size);
    *entry = (struct disk_entry){0};
}

/* Listing the folder takes longer than a small write. So a write does it with a chance in proportion to its
 * size, which comes to once for each hundredth of the limit, however many processes write. */
static bool must_list(const struct disk_cache *cache, size_t size)
{
    uint64_t chance = 0;
    return getrandom(&chance, sizeof chance, GRND_NONBLOCK) < 0 ||
           chance % (cache->limit / 100 + 1) < size + BLOCK;
}

/* Where more builds crash in turn than the cache holds, each would push out the one that comes next, and
 * every core would pay for a write. So a large entry displaces only what has not been used for an hour. */
static bool make_room_for_large(struct disk_cache *cache, size_t size)
{
    if (cache->found_full ? time_monotonic() < cache->found_full + MINUTE : !must_list(cache, size))
        return !cache->found_full;
    bool fits =
        cache_folder_make_room(cache->folder, cache->limit, size, time_now() - HOUR) + size <= cache->limit;
    cache->found_full = fits ? 0 : time_monotonic();
    return fits;
}

static bool make_room(const struct disk_slot *slot, size_t size)
{
    struct disk_cache *cache = slot->cache;
    if (size > cache->limit / 2 || size > INT32_MAX - BLOCK)
        return false;
    if (size >= LARGE_ENTRY && !make_room_for_large(cache, size))
        return false;
    if (size < LARGE_ENTRY && must_list(cache, size))
        cache_folder_make_room(cache->folder, cache->limit, size, INT64_MAX);
    GUARD(free) char *folder = path_of(slot, "");
    return !mkdir(folder, 0700) || errno == EEXIST;
}

/* In one call, so that two processes that append at once do not mix their records. */
static bool write_record(int fd, const struct disk_slot *slot, const char *name, const void *bytes,
                         size_t size)
{
    static const char PADDING[ALIGNMENT];
    uint32_t seed = libdeflate_crc32(0, name, strlen(name));
    struct record_head head = {slot->stamp, (uint32_t)size, libdeflate_crc32(seed, bytes, size)};
    const struct iovec parts[] = {
        {&head, sizeof head}, {(void *)bytes, size}, {(void *)PADDING, padded(size) - size}};
    return writev(fd, parts, COUNT_OF(parts)) == (ssize_t)(sizeof head + padded(size));
}

void disk_entry_put(const struct disk_slot *slot, const char *name, const void *bytes, size_t size)
{
    if (!slot->cache || !size || !make_room(slot, size))
        return;
    GUARD(free) char *partial = must_format("%s/" CACHE_PARTIAL_NAME, slot->cache->folder);
    GUARD(free) char *path = path_of(slot, name);
    GUARD(close) int fd = mkostemp(partial, O_CLOEXEC);
    if (fd < 0)
        return;
    struct stat status;
    bool is_written = write_record(fd, slot, name, bytes, size) && !fstat(fd, &status);
    if (is_written)
        mark_as_checked(slot, fd, &status);
    if (!is_written || rename(partial, path))
        unlink(partial);
}

void disk_entry_append(const struct disk_slot *slot, const char *name, const void *bytes, size_t size,
                       uint64_t most)
{
    struct stat status;
    if (!slot->cache || !size || !make_room(slot, size))
        return;
    GUARD(free) char *path = path_of(slot, name);
    GUARD(close)
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd >= 0 && !fstat(fd, &status) && (uint64_t)status.st_size < most)
        write_record(fd, slot, name, bytes, size);
}
