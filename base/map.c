#include "base/map.h"

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t hash = hash_mix(size + 1), word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_mix(hash ^ word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | (uint8_t)*at++;
    return hash_mix(hash ^ word);
}

static struct map_entry *probe(const struct map *map, const void *key, size_t key_size, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->key_size == key_size &&
                            (!key_size || !memcmp(entry->key, key, key_size))))
            return entry;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = must_allocate(map->capacity, sizeof *map->entries);
    for (struct map_entry *entry = NULL; (entry = map_next(&old, entry));)
        *probe(map, entry->key, entry->key_size, entry->hash) = *entry;
    free(old.entries);
}

struct map_entry *map_add(struct map *map, const void *key, size_t key_size)
{
    if (!map->entries || 4 * map->count >= 3 * map->capacity)
        grow(map);
    uint32_t hash = (uint32_t)hash_bytes(key, key_size);
    struct map_entry *entry = probe(map, key, key_size, hash);
    if (!entry->key) {
        *entry =
            (struct map_entry){arena_copy_span(&map->keys, key, key_size), NULL, (uint32_t)key_size, hash};
        map->count++;
    }
    return entry;
}

void *map_get(const struct map *map, const void *key, size_t key_size)
{
    return map->entries ? probe(map, key, key_size, (uint32_t)hash_bytes(key, key_size))->value : NULL;
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
    if (!map->entries)
        return NULL;
    for (size_t at = previous ? (size_t)(previous - map->entries) + 1 : 0; at < map->capacity; at++)
        if (map->entries[at].key)
            return &map->entries[at];
    return NULL;
}

void map_release(struct map *map)
{
    free(map->entries);
    arena_release(&map->keys);
    *map = (struct map){0};
}
