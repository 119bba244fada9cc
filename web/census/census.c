#include "web/census/census.h"

#include "base/time.h"
#include "web/queries.h"

#define START(name) query_start(store, web_assets, "census/census.sql:" name)
enum { MOST_CPU = 65535, LAST_DAY = 100000 };

static void count_value(struct counts *counts, size_t value, int change)
{
    while (counts->crashes.count <= value)
        vector_add(&counts->crashes);
    uint32_t *crashes = &counts->crashes.items[value];
    counts->distinct -= value && *crashes;
    *crashes += (uint32_t)change;
    counts->distinct += value && *crashes;
}

static void count_row(struct census *census, const struct crash_row *row, int change)
{
    for (int trait = 0; trait < TRAIT_COUNT; trait++)
        census->highest[trait] = MAX(census->highest[trait], trait_of(row, trait));
    for (int trait = TRAIT_HOST; trait <= TRAIT_CLUSTER; trait++)
        count_value(&census->counts[trait], trait_of(row, trait), change);
    if (time_of(row) >= 0)
        count_value(&census->days, (size_t)MIN(time_of(row) / DAY, LAST_DAY), change);
}

static void set_cell(struct crash_row *row, size_t column, uint64_t value)
{
    row[column * BLOCK_ROWS].cell = (uint32_t)value;
}

static void read_row(struct census *census, const struct query *query, struct crash_row *row)
{
    struct maybe time = column_maybe(query, 0), cpu = column_maybe(query, 1);
    uint64_t stamp = time.known ? (uint64_t)time.value : UINT64_MAX;
    set_cell(row, TIME_LOW, stamp);
    set_cell(row, TIME_HIGH, stamp >> 32);
    set_cell(row, TRAIT_CPU,
             cpu.known && cpu.value >= 0 && cpu.value <= MOST_CPU ? (uint64_t)cpu.value + 1 : 0);
    for (int trait = 0; trait < TRAIT_CPU; trait++)
        set_cell(row, (size_t)trait, (uint64_t)column_integer(query, 2 + trait));
    count_row(census, row, 1);
}

static struct query rows_between(struct store *store, int64_t first, int64_t last)
{
    struct query query = START("rows");
    bind_integer(&query, first);
    bind_integer(&query, last);
    return query;
}

const struct crash_row *census_find(const struct census *census, int64_t number)
{
    for (size_t low = 0, high = census->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct crash_row *row = census_row(census, middle);
        if (trait_of(row, TRAIT_CRASH) == number)
            return row;
        if (trait_of(row, TRAIT_CRASH) < number)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static bool take_in_new(struct census *census, struct store *store, struct error *error)
{
    int64_t last = census->count ? trait_of(census_row(census, census->count - 1), TRAIT_CRASH) : 0;
    struct query query = rows_between(store, last + 1, UINT32_MAX);
    while (query_next(&query)) {
        if (census->count == census->blocks.count * BLOCK_ROWS)
            *vector_add(&census->blocks) =
                must_allocate((size_t)BLOCK_ROWS * BLOCK_COLUMNS, sizeof(struct crash_row));
        read_row(census, &query, (struct crash_row *)census_row(census, census->count++));
    }
    return query_finish(&query, error);
}

/* A row that is gone is left with no cluster. */
static bool read_again(struct census *census, struct store *store, struct crash_row *row, struct error *error)
{
    struct query query = rows_between(store, trait_of(row, TRAIT_CRASH), trait_of(row, TRAIT_CRASH));
    count_row(census, row, -1);
    set_cell(row, TRAIT_CLUSTER, 0);
    if (query_next(&query))
        read_row(census, &query, row);
    return query_finish(&query, error);
}

static void forget_texts(struct census *census)
{
    texts_release(&census->names);
    texts_release(&census->signatures);
    texts_release(&census->objects);
    census->epoch++;
}

static void drop_deleted(struct census *census)
{
    size_t kept = 0;
    FOR_EACH_ROW (row, census) {
        if (!trait_of(row, TRAIT_CLUSTER))
            continue;
        struct crash_row *place = (struct crash_row *)census_row(census, kept++);
        for (size_t column = 0; place != row && column < BLOCK_COLUMNS; column++)
            set_cell(place, column, row[column * BLOCK_ROWS].cell);
    }
    census->count = kept;
    forget_texts(census);
}

static bool take_in_edits(struct census *census, struct store *store, struct error *error)
{
    GUARD(query_end) struct query query = START("edited");
    bind_integer(&query, census->edit);
    bool deleted = false;
    while (query_next(&query)) {
        struct crash_row *row = (struct crash_row *)census_find(census, column_integer(&query, 0));
        if (row && !read_again(census, store, row, error))
            return false;
        deleted |= !row || !trait_of(row, TRAIT_CLUSTER);
    }
    if (deleted)
        drop_deleted(census);
    return query_finish(&query, error);
}

static bool update(struct census *census, struct store *store, struct error *error)
{
    struct query query = START("edits");
    bool answered = query_next(&query);
    int64_t oldest = answered ? column_integer(&query, 0) : 0,
            newest = answered ? column_integer(&query, 1) : 0;
    if (!query_finish(&query, error))
        return false;
    bool afresh = !census->count || oldest > census->edit + 1 || newest < census->edit;
    if (afresh)
        census_release(census);
    if (!take_in_new(census, store, error) ||
        (!afresh && newest > census->edit && !take_in_edits(census, store, error)))
        return false;
    census->edit = newest;
    return texts_update(&census->names, START("names"), error) &&
           texts_update(&census->signatures, START("signatures"), error) &&
           texts_update(&census->objects, START("objects"), error);
}

bool census_update(struct census *census, struct store *store, struct error *error)
{
    if (update(census, store, error))
        return true;
    census_release(census);
    return false;
}

void census_release(struct census *census)
{
    FOR_EACH (block, &census->blocks)
        free(*block);
    vector_release(&census->blocks);
    forget_texts(census);
    vector_release(&census->days.crashes);
    for (size_t trait = 0; trait < COUNT_OF(census->counts); trait++)
        vector_release(&census->counts[trait].crashes);
    *census = (struct census){.epoch = census->epoch};
}
