/* What is expensive to learn about a build, kept on disk for other processes and later runs.
 *
 * A build has a few entries, each a file of one record or more. A record has a checksum, and a stamp of the
 * program that wrote it and of the files that it was derived from. So one that is damaged or stale, or that
 * was made from lesser symbols, counts as missing and is replaced. No failure here is an error. */
#pragma once

#include "analyzer/symbols/files.h"
#include "base/system/cache_folder.h"

#define DISK_CACHE_BYTES (2 * GIB)

struct disk_cache {
    const char *folder; /* NULL: keep nothing */
    uint64_t limit;
    enum { FOLDER_UNCHECKED, FOLDER_PRIVATE, FOLDER_UNFIT } state;
    uint64_t program_stamp, boot_stamp; /* the second is 0 if unknown */
    int64_t found_full;                 /* when a large entry last found no room; 0 once one has again */
};

/* One build's part of a cache. A zeroed one keeps nothing. */
struct disk_slot {
    struct disk_cache *cache;
    char key[CACHE_KEY_SIZE];
    uint64_t stamp;
};
/* `name` is the build id, or whatever else stands for the build. */
struct disk_slot disk_slot_of(struct disk_cache *cache, const char *name, const struct found_files *files);

/* An entry, mapped into memory. */
struct disk_entry {
    void *mapping;
    size_t size, next;
};
/* False unless the entry is there and all its records are sound. */
bool disk_entry_open(const struct disk_slot *slot, const char *name, struct disk_entry *entry);
/* The next record, aligned for any scalar; a failed cursor after the last. */
struct cursor disk_entry_next(struct disk_entry *entry);
void disk_entry_close(struct disk_entry *entry);
#define disk_entry_close_guard disk_entry_close

/* Makes an entry of one record. A reader sees the old entry or the new. */
void disk_entry_put(const struct disk_slot *slot, const char *name, const void *bytes, size_t size);
/* Adds a record, unless the entry has `most` bytes already. Open the entry first, which removes a stale one.
 */
void disk_entry_append(const struct disk_slot *slot, const char *name, const void *bytes, size_t size,
                       uint64_t most);
