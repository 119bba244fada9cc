#include "epidemiology/population/meanings.h"

enum { RECENT_BITS = 10 };

static void *other_meaning(struct row_scan *scan, struct meanings *meanings, struct meaning wanted,
                           meaning_maker *make)
{
    if (!meanings->recent)
        meanings->recent = must_allocate(1 << RECENT_BITS, sizeof *meanings->recent);
    uint32_t hash = 0;
    for (size_t i = 0; i < meanings->count; i++)
        hash = (hash + wanted.key[i]) * 0x9e3779b1;
    struct meaning *recent = &meanings->recent[hash >> (32 - RECENT_BITS)];
    if (recent->value && !memcmp(recent->key, wanted.key, sizeof wanted.key))
        return recent->value;
    struct map_entry *entry = map_add(&meanings->others, wanted.key, meanings->count * sizeof *wanted.key);
    if (!entry->value)
        entry->value = make(scan);
    *recent = wanted;
    return recent->value = entry->value;
}

void *meaning_added(struct row_scan *scan, struct meanings *meanings, meaning_maker *make)
{
    struct meaning wanted = {0};
    for (size_t i = 0; i < meanings->count; i++)
        wanted.key[i] = crash_value(scan->row, meanings->columns[i]);
    if (!meanings->places)
        meanings->places = must_allocate(column_size(scan->table, meanings->columns[0]), sizeof(uint32_t));
    if (meanings->places[wanted.key[0]])
        return other_meaning(scan, meanings, wanted, make);
    wanted.value = make(scan);
    *vector_add(&meanings->firsts) = wanted;
    meanings->places[wanted.key[0]] = (uint32_t)meanings->firsts.count;
    return wanted.value;
}

void meanings_release(struct meanings *meanings)
{
    vector_release(&meanings->firsts);
    free(meanings->places);
    free(meanings->recent);
    map_release(&meanings->others);
}
