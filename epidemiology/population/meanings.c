#include "epidemiology/population/meanings.h"

void *meaning_added(struct row_scan *scan, struct meanings *meanings, meaning_maker *make)
{
    struct meaning wanted = {0};
    for (size_t i = 0; i < meanings->count; i++)
        wanted.key[i] = crash_value(scan->row, meanings->columns[i]);
    if (!meanings->places)
        meanings->places = must_allocate(column_size(scan->table, meanings->columns[0]), sizeof(uint32_t));
    if (!meanings->places[wanted.key[0]]) {
        wanted.value = make(scan);
        *vector_add(&meanings->firsts) = wanted;
        meanings->places[wanted.key[0]] = (uint32_t)meanings->firsts.count;
        return wanted.value;
    }
    struct map_entry *entry = map_add(&meanings->others, wanted.key, sizeof wanted.key);
    if (!entry->value)
        entry->value = make(scan);
    return entry->value;
}

void meanings_release(struct meanings *meanings)
{
    vector_release(&meanings->firsts);
    free(meanings->places);
    map_release(&meanings->others);
}
