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
        census->highest[trait] = MAX(census->highest[trait], row->traits[trait]);
    for (int trait = TRAIT_HOST; trait <= TRAIT_CLUSTER; trait++)
        count_value(&census->counts[trait], row->traits[trait], change);
    if (row->time >= 0)
        count_value(&census->days, (size_t)MIN(row->time / DAY, LAST_DAY), change);
}

static void read_row(struct census *census, const struct query *query, struct crash_row *row)
{
    struct maybe time = column_maybe(query, 0), cpu = column_maybe(query, 1);
    row->time = time.known ? time.value : -1;
    row->traits[TRAIT_CPU] = cpu.known && cpu.value >= 0 && cpu.value <= MOST_CPU ? cpu.value + 1 : 0;
    for (int trait = 0; trait < TRAIT_CPU; trait++)
        row->traits[trait] = (uint32_t)column_integer(query, 2 + trait);
    count_row(census, row, 1);
}

static struct query rows_between(struct store *store, int64_t first, int64_t last)
{
    struct query query = START("rows");
    bind_integer(&query, first);
    bind_integer(&query, last);
    return query;
}

static int by_number(const void *number, const void *row)
{
    return COMPARE(*(const int64_t *)number, ((const struct crash_row *)row)->traits[TRAIT_CRASH]);
}

const struct crash_row *census_find(const struct census *census, int64_t number)
{
    return census->rows.count
               ? bsearch(&number, census->rows.items, census->rows.count, sizeof(struct crash_row), by_number)
               : NULL;
}

static int64_t last_number(const struct census *census)
{
    return census->rows.count ? census->rows.items[census->rows.count - 1].traits[TRAIT_CRASH] : 0;
}

/* A row that is gone is left with no cluster. */
static bool read_again(struct census *census, struct store *store, struct crash_row *row, struct error *error)
{
    struct query query = rows_between(store, row->traits[TRAIT_CRASH], row->traits[TRAIT_CRASH]);
    row->traits[TRAIT_CLUSTER] = 0;
    if (query_next(&query))
        read_row(census, &query, row);
    return query_finish(&query, error);
}

static void drop_deleted(struct census *census)
{
    size_t kept = 0;
    FOR_EACH (row, &census->rows)
        if (row->traits[TRAIT_CLUSTER])
            census->rows.items[kept++] = *row;
    census->rows.count = kept;
}

/* When the last rows are deleted, their numbers are given out again, and so are those of any gaps among them.
 * So the edited rows at the end are forgotten, and found again as new ones. */
static bool take_in_edits(struct census *census, struct store *store, struct error *error)
{
    GUARD(query_end) struct query query = START("edited");
    bind_integer(&query, census->edit);
    bool deleted = false;
    while (query_next(&query)) {
        struct crash_row *row = (struct crash_row *)census_find(census, column_integer(&query, 0));
        if (!row)
            continue;
        count_row(census, row, -1);
        if (row->traits[TRAIT_CRASH] == last_number(census))
            census->rows.count--;
        else if (read_again(census, store, row, error))
            deleted |= !row->traits[TRAIT_CLUSTER];
        else
            return false;
    }
    if (deleted)
        drop_deleted(census);
    return query_finish(&query, error);
}

static bool take_in_new(struct census *census, struct store *store, struct error *error)
{
    struct query query = rows_between(store, last_number(census) + 1, UINT32_MAX);
    while (query_next(&query))
        read_row(census, &query, vector_add(&census->rows));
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
    if (oldest > census->edit + 1 || newest < census->edit)
        census_release(census);
    if (census->rows.count && newest > census->edit && !take_in_edits(census, store, error))
        return false;
    census->edit = newest;
    return take_in_new(census, store, error);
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
    vector_release(&census->rows);
    vector_release(&census->days.crashes);
    for (size_t trait = 0; trait < COUNT_OF(census->counts); trait++)
        vector_release(&census->counts[trait].crashes);
    *census = (struct census){0};
}
