/* A hash table from byte strings to pointers. A zeroed map is empty. It copies its keys, and owns no
 * values. There is no removal: a bounded cache releases the whole map when it is full. */
#pragma once

#include "base/arena.h"

struct map_entry {
    const char *key; /* followed by a NUL, and stable until the map is released */
    void *value;
    uint32_t key_size, hash;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
    struct arena keys;
};

/* The entry for a key, added with a NULL value if it is new. The address holds until the next add. */
struct map_entry *map_add(struct map *map, const void *key, size_t key_size);
/* The key's value, or NULL. */
void *map_get(const struct map *map, const void *key, size_t key_size);
/* The entry after `previous` (the first for NULL) in no particular order; NULL at the end. */
struct map_entry *map_next(const struct map *map, struct map_entry *previous);
void map_release(struct map *map);
#define map_release_guard map_release

/* Fast, and not for identities: it is neither stable between versions nor collision resistant. */
uint64_t hash_bytes(const void *bytes, size_t size);
/* The same for one number. */
static inline uint64_t hash_mix(uint64_t value)
{
    unsigned __int128 product = (unsigned __int128)value * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
