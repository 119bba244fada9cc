#include "web/parts/lacking.h"

#include "base/text.h"
#include "epidemiology/table/ranking.h"
#include "web/page.h"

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
    struct query query = web_query(page->website->store, "lacking_modules", modules);
    while (query_next(&query))
        *vector_add(&found) = build_of_row(page, &query);
    places = arena_allocate(&lacking->arena, found.count + 1, sizeof *places);
    FOR_EACH (place, &found)
        places[place - found.items] = *place;
    if (page_check(page, query_finish(&query, page->error)))
        map_add(&lacking->lists, &modules, sizeof modules)->value = places;
    return places;
}

static void count_crashes(struct web_page *page)
{
    const struct crash_table *table = page->website->table;
    struct lacking *lacking = &page->website->lacking;
    size_t lists = column_size(table, CRASH_MODULES);
    GUARD(free) uint32_t *crashes = must_allocate(lists, sizeof *crashes);
    FOR_EACH_ROW (row, table)
        crashes[crash_value(row, CRASH_MODULES)]++;
    FOR_EACH (build, &lacking->builds)
        build->crashes = 0;
    for (size_t list = 1; list < lists; list++)
        if (crashes[list])
            for (const uint32_t *place = builds_of_list(page, (int64_t)list); *place; place++)
                lacking->builds.items[*place - 1].crashes += crashes[list];
}

struct lacking_builds lacking_builds(struct web_page *page, size_t most)
{
    const struct lacking *lacking = &page->website->lacking;
    GUARD(shortlist_release) struct shortlist best = {.until = most};
    struct lacking_builds first = {arena_allocate(page->arena, most, sizeof *first.items)};
    count_crashes(page);
    FOR_EACH (build, &lacking->builds)
        if (build->crashes) {
            first.total++;
            shortlist_offer(&best, (struct rank){!build->is_binary, ~(uint32_t)build->crashes,
                                                 (uint32_t)(build - lacking->builds.items)});
        }
    shortlist_finish(&best, 0);
    FOR_EACH (rank, &best.ranks)
        first.items[first.count++] = lacking->builds.items[rank->index];
    return first;
}

void lacking_release(struct lacking *lacking)
{
    vector_release(&lacking->builds);
    map_release(&lacking->places);
    map_release(&lacking->lists);
    arena_release(&lacking->arena);
}
