#include "base/text.h"
#include "web/census/ranking.h"
#include "web/parts/parts.h"

enum { MODULE, BUILD_ID, SYMBOLS };

/* Its place in the list, plus one. */
static uint32_t build_of_row(struct web_page *page, const struct query *query)
{
    struct lacking *lacking = &page->website->lacking;
    const char *name = column_text(query, column_text(query, BUILD_ID) ? BUILD_ID : MODULE);
    const char *key = arena_format(page->arena, "%s %s", column_text(query, SYMBOLS), name ? name : "");
    struct map_entry *entry = map_add(&lacking->places, key, strlen(key));
    if (!entry->value) {
        *vector_add(&lacking->builds) =
            (struct lacking_build){arena_copy(&lacking->arena, column_text(query, MODULE)),
                                   arena_copy(&lacking->arena, column_text(query, BUILD_ID)),
                                   text_equal(column_text(query, SYMBOLS), "missing")};
        entry->value = arena_allocate(&lacking->arena, 1, sizeof(uint32_t));
        *(uint32_t *)entry->value = (uint32_t)lacking->builds.count;
    }
    return *(uint32_t *)entry->value;
}

/* Places of builds, plus one, ended by 0. */
static const uint32_t *builds_of_list(struct web_page *page, int64_t modules)
{
    struct lacking *lacking = &page->website->lacking;
    uint32_t *places = map_get(&lacking->lists, &modules, sizeof modules);
    if (places)
        return places;
    GUARD(vector_release) VECTOR(uint32_t) found = {0};
    struct query query = web_query(page->website->store, "lacking_modules");
    bind_integer(&query, modules);
    while (query_next(&query))
        *vector_add(&found) = build_of_row(page, &query);
    places = arena_allocate(&lacking->arena, found.count + 1, sizeof *places);
    FOR_EACH (place, &found)
        places[place - found.items] = *place;
    if (page_check(page, query_finish(&query, page->error)))
        map_add(&lacking->lists, &modules, sizeof modules)->value = places;
    return places;
}

struct tally missing_builds(struct web_page *page, const member_list *members, size_t most)
{
    GUARD(vector_release) VECTOR(uint32_t) crashes = {0};
    GUARD(vector_release) rank_list ranks = {0};
    struct tally lists = tally_trait(page, members, TRAIT_MODULES, SIZE_MAX);
    FOR_EACH (list, &lists)
        for (const uint32_t *place = builds_of_list(page, list->value); *place; place++) {
            while (crashes.count < *place)
                vector_add(&crashes);
            crashes.items[*place - 1] += (uint32_t)list->crashes;
        }
    for (uint32_t place = 0; place < crashes.count; place++)
        if (crashes.items[place])
            *vector_add(&ranks) = (struct rank){!page->website->lacking.builds.items[place].is_binary,
                                                ~crashes.items[place], place};
    rank_part(ranks.items, ranks.count, 0, most);
    struct tally tally = {arena_allocate(page->arena, most, sizeof *tally.items), .distinct = ranks.count};
    FOR_EACH (rank, &ranks)
        if (tally.count < most)
            tally.items[tally.count++] = (struct count){rank->index, ~rank->tie};
    return tally;
}
