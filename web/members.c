#include "web/members.h"

enum { MOST_TAGS = 64 };
typedef VECTOR(struct count) count_list;

member_list members_of_page(struct web_page *page)
{
    struct store *store = page->website->store;
    member_list members = {0};
    struct query query = page->kind == PAGE_CLUSTER ? web_query(store, "cluster_members")
                         : page->kind == PAGE_LABEL ? web_query(store, "label_members")
                                                    : web_query(store, "host_members");
    bind_text(&query, page->key);
    while (query_next(&query)) {
        struct crash_row *member = vector_add(&members);
        struct maybe cpu = column_maybe(&query, 1);
        member->time = column_maybe(&query, 0);
        member->traits[TRAIT_CPU] = cpu.known && cpu.value >= 0 && cpu.value < INT32_MAX ? cpu.value + 1 : 0;
        for (int trait = 0; trait < TRAIT_CPU; trait++)
            member->traits[trait] = (uint32_t)column_integer(&query, 2 + trait);
    }
    page_check(page, query_finish(&query, page->error));
    return members;
}

static int commonest_first(const void *a, const void *b)
{
    const struct count *first = a, *second = b;
    if (first->crashes != second->crashes)
        return COMPARE(second->crashes, first->crashes);
    return first->text ? strcmp(first->text, second->text) : COMPARE(first->value, second->value);
}

/* Counts by any key: the map holds each key's place in the list, plus one. */
struct counter {
    struct map places;
    count_list counts;
};

static void counter_release(struct counter *counter)
{
    map_release(&counter->places);
    vector_release(&counter->counts);
}
#define counter_release_guard counter_release

static struct count *counter_at(struct counter *counter, const void *key, size_t size, bool is_text)
{
    struct map_entry *entry = map_add(&counter->places, key, size);
    if (!entry->value) {
        vector_add(&counter->counts)->text = is_text ? entry->key : NULL;
        entry->value = (void *)counter->counts.count; // NOLINT(performance-no-int-to-ptr): maps hold pointers
    }
    return &counter->counts.items[(size_t)entry->value - 1];
}

static void count_trait(struct counter *counter, const member_list *members, enum trait trait)
{
    FOR_EACH (member, members)
        if (member->traits[trait]) {
            struct count *count = counter_at(counter, &member->traits[trait], sizeof *member->traits, false);
            count->value = member->traits[trait];
            count->crashes++;
        }
}

static struct tally commonest(struct web_page *page, struct counter *counter, size_t most)
{
    struct tally tally = {.distinct = counter->counts.count};
    vector_sort(&counter->counts, commonest_first);
    tally.items = arena_allocate(page->arena, MIN(most, tally.distinct), sizeof *tally.items);
    FOR_EACH (count, &counter->counts) {
        tally.crashes += count->crashes;
        if (tally.count < most)
            tally.items[tally.count++] =
                (struct count){count->value, count->crashes, arena_copy(page->arena, count->text)};
    }
    return tally;
}

struct tally tally_trait(struct web_page *page, const member_list *members, enum trait trait, size_t most)
{
    GUARD(counter_release) struct counter counter = {0};
    count_trait(&counter, members, trait);
    return commonest(page, &counter, most);
}

struct tally tally_names(struct web_page *page, const member_list *members, enum trait trait, size_t most)
{
    struct tally tally = tally_trait(page, members, trait, most);
    FOR_EACH (count, &tally)
        count->text = page_name_text(page, count->value);
    return tally;
}

/* Counts the values inside a trait's JSON parts: `counters` gets a counter for each key of an object, or one,
 * under "", for the items of an array. */
static void count_inside(struct web_page *page, const member_list *members, enum trait trait,
                         struct map *counters)
{
    GUARD(counter_release) struct counter parts = {0};
    count_trait(&parts, members, trait);
    FOR_EACH (part, &parts.counts) {
        struct query query = web_query(page->website->store, "part_items");
        bind_integer(&query, part->value);
        while (query_next(&query)) {
            const char *key = trait == TRAIT_TAGS ? "" : column_text(&query, 0),
                       *value = column_text(&query, 1);
            struct map_entry *entry = map_add(counters, key, strlen(key));
            if (!entry->value)
                entry->value = arena_allocate(page->arena, 1, sizeof(struct counter));
            counter_at(entry->value, value, strlen(value), true)->crashes += part->crashes;
        }
        page_check(page, query_finish(&query, page->error));
    }
}

struct tally tally_tags(struct web_page *page, const member_list *members)
{
    GUARD(map_release) struct map counters = {0};
    count_inside(page, members, TRAIT_TAGS, &counters);
    struct counter *tags = map_get(&counters, "", 0);
    if (!tags)
        return (struct tally){0};
    struct tally tally = commonest(page, tags, MOST_TAGS);
    counter_release(tags);
    return tally;
}

static int fewest_values_first(const void *a, const void *b)
{
    const struct key_tally *first = a, *second = b;
    return first->values.distinct != second->values.distinct
               ? COMPARE(first->values.distinct, second->values.distinct)
               : strcmp(first->key, second->key);
}

size_t tally_labels(struct web_page *page, const member_list *members, size_t most_values,
                    struct key_tally *keys, size_t most_keys)
{
    GUARD(map_release) struct map counters = {0};
    GUARD(vector_release) VECTOR(struct key_tally) all = {0};
    count_inside(page, members, TRAIT_LABELS, &counters);
    for (struct map_entry *entry = NULL; (entry = map_next(&counters, entry));) {
        *vector_add(&all) = (struct key_tally){arena_copy(page->arena, entry->key),
                                               commonest(page, entry->value, most_values)};
        counter_release(entry->value);
    }
    vector_sort(&all, fewest_values_first);
    size_t filled = 0;
    FOR_EACH (key, &all)
        if (filled < most_keys)
            keys[filled++] = *key;
    return filled;
}
