#include "web/parts/tally.h"

#include "epidemiology/table/ranking.h"
#include "web/page.h"

enum { MOST_TAGS = 64, MOST_LABEL_SETS = 2000 };
typedef VECTOR(struct value_count) count_list;

static int commonest_first(const void *a, const void *b)
{
    const struct value_count *first = a, *second = b;
    if (first->crashes != second->crashes)
        return COMPARE(second->crashes, first->crashes);
    return strcmp(first->text, second->text);
}

/* Of `size` counts by value. */
static struct tally commonest_values(struct web_page *page, const uint32_t *crashes, size_t size, size_t most)
{
    GUARD(shortlist_release) struct shortlist best = {.until = most};
    struct tally tally = {.crashes = size ? crashes[0] : 0};
    for (uint32_t value = 1; value < size; value++) {
        if (!crashes[value])
            continue;
        tally.distinct++;
        tally.crashes += crashes[value];
        shortlist_offer(&best, (struct rank){-(int64_t)crashes[value], 0, value});
    }
    shortlist_finish(&best, 0);
    tally.items = arena_allocate(page->arena, best.ranks.count, sizeof *tally.items);
    FOR_EACH (rank, &best.ranks)
        tally.items[tally.count++] = (struct value_count){rank->index, -rank->key};
    return tally;
}

struct tally tally_column(struct web_page *page, const member_list *members, enum crash_column column,
                          size_t most)
{
    GUARD(free) uint32_t *crashes = count_values(page->website->table, members, column);
    return commonest_values(page, crashes, column_size(page->website->table, column), most);
}

static struct tally named(struct web_page *page, struct tally tally)
{
    FOR_EACH (count, &tally)
        count->text = page_name_text(page, count->value);
    return tally;
}

struct tally tally_names(struct web_page *page, const member_list *members, enum crash_column column,
                         size_t most)
{
    return named(page, tally_column(page, members, column, most));
}

struct tally tally_fleet(struct web_page *page, enum crash_column column, size_t most)
{
    const struct counts *counts = &page->website->table->counts[column];
    return named(page, commonest_values(page, counts->crashes.items, counts->crashes.count, most));
}

/* Counts by text: the map holds each text's place in the list, plus one. */
struct counter {
    struct map places;
    count_list counts;
};

static struct value_count *counter_at(struct counter *counter, const char *text)
{
    struct map_entry *entry = map_add(&counter->places, text, strlen(text));
    if (!entry->value) {
        vector_add(&counter->counts)->text = entry->key;
        entry->value = (void *)counter->counts.count; // NOLINT(performance-no-int-to-ptr): maps hold pointers
    }
    return &counter->counts.items[(size_t)entry->value - 1];
}

/* It releases the counter. */
static struct tally commonest_texts(struct web_page *page, struct counter *counter, int64_t crashes,
                                    size_t most)
{
    struct tally tally = {.distinct = counter->counts.count, .crashes = crashes};
    vector_sort(&counter->counts, commonest_first);
    tally.items = arena_allocate(page->arena, MIN(most, tally.distinct), sizeof *tally.items);
    FOR_EACH (count, &counter->counts)
        if (tally.count < most)
            tally.items[tally.count++] =
                (struct value_count){0, count->crashes, arena_copy(page->arena, count->text)};
    map_release(&counter->places);
    vector_release(&counter->counts);
    return tally;
}

/* Counts the values inside JSON parts: `counters` gets a counter for each key of an object, or one, under "",
 * for the items of an array. */
static void count_inside(struct web_page *page, const struct tally *parts, bool are_arrays,
                         struct map *counters)
{
    FOR_EACH (part, parts) {
        struct query query = web_query(page->website->store, "part_items", part->value);
        while (query_next(&query)) {
            const char *key = are_arrays ? "" : column_text(&query, 0);
            struct map_entry *entry = map_add(counters, key, strlen(key));
            if (!entry->value)
                entry->value = arena_allocate(page->arena, 1, sizeof(struct counter));
            counter_at(entry->value, column_text(&query, 1))->crashes += part->crashes;
        }
        page_check(page, query_finish(&query, page->error));
    }
}

struct tally tally_tags(struct web_page *page, const member_list *members)
{
    GUARD(map_release) struct map counters = {0};
    struct tally parts = tally_column(page, members, CRASH_TAGS, SIZE_MAX);
    count_inside(page, &parts, true, &counters);
    struct counter *tags = map_get(&counters, "", 0);
    return tags ? commonest_texts(page, tags, parts.crashes, MOST_TAGS) : (struct tally){0};
}

static int fewest_values_first(const void *a, const void *b)
{
    const struct key_tally *first = a, *second = b;
    return first->values.distinct != second->values.distinct
               ? COMPARE(first->values.distinct, second->values.distinct)
               : strcmp(first->key, second->key);
}

static struct tally label_sets(struct web_page *page, const member_list *members)
{
    struct tally parts = tally_column(page, members, CRASH_LABELS, MOST_LABEL_SETS);
    if (parts.count == parts.distinct)
        return parts;
    GUARD(vector_release) member_list sample = {0};
    for (size_t i = 0; i < MOST_LABEL_SETS; i++)
        *vector_add(&sample) = members->items[i * members->count / MOST_LABEL_SETS];
    return tally_column(page, &sample, CRASH_LABELS, MOST_LABEL_SETS);
}

size_t tally_labels(struct web_page *page, const member_list *members, size_t most_values,
                    struct key_tally *keys, size_t most_keys)
{
    GUARD(map_release) struct map counters = {0};
    GUARD(vector_release) VECTOR(struct key_tally) all = {0};
    struct tally parts = label_sets(page, members);
    count_inside(page, &parts, false, &counters);
    for (struct map_entry *entry = NULL; (entry = map_next(&counters, entry));)
        *vector_add(&all) =
            (struct key_tally){arena_copy(page->arena, entry->key),
                               commonest_texts(page, entry->value, parts.crashes, most_values)};
    vector_sort(&all, fewest_values_first);
    size_t filled = 0;
    FOR_EACH (key, &all)
        if (filled < most_keys)
            keys[filled++] = *key;
    return filled;
}
