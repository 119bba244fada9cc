#include "epidemiology/table/table.h"

#include "base/time.h"
#include "schema/query.h"

#define START(name, ...) query_start(store, epidemiology_assets, "table/table.sql:" name, __VA_ARGS__)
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

static void count_row(struct crash_table *table, const struct crash_row *row, int change)
{
    for (int column = 0; column < CRASH_COLUMNS; column++)
        table->highest[column] = MAX(table->highest[column], crash_value(row, column));
    for (int column = CRASH_HOST; column <= CRASH_CLUSTER; column++)
        count_value(&table->counts[column], crash_value(row, column), change);
    if (time_of(row) >= 0)
        count_value(&table->days, (size_t)MIN(time_of(row) / DAY, LAST_DAY), change);
}

static void set_cell(struct crash_row *row, size_t column, uint64_t value)
{
    row[column * BLOCK_ROWS].cell = (uint32_t)value;
}

static void read_row(struct crash_table *table, const struct query *query, struct crash_row *row)
{
    struct maybe time = column_maybe(query, 0), cpu = column_maybe(query, 1);
    uint64_t stamp = time.known ? (uint64_t)time.value : UINT64_MAX;
    set_cell(row, TIME_LOW, stamp);
    set_cell(row, TIME_HIGH, stamp >> 32);
    set_cell(row, CRASH_CPU,
             cpu.known && cpu.value >= 0 && cpu.value <= MOST_CPU ? (uint64_t)cpu.value + 1 : 0);
    for (int column = 0; column < CRASH_CPU; column++)
        set_cell(row, (size_t)column, (uint64_t)column_integer(query, 2 + column));
    count_row(table, row, 1);
}

const struct crash_row *crash_table_find(const struct crash_table *table, int64_t number)
{
    for (size_t low = 0, high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct crash_row *row = crash_table_row(table, middle);
        if (crash_value(row, CRASH_NUMBER) == number)
            return row;
        if (crash_value(row, CRASH_NUMBER) < number)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static bool take_in_new(struct crash_table *table, struct store *store, struct error *error)
{
    int64_t last = table->count ? crash_value(crash_table_row(table, table->count - 1), CRASH_NUMBER) : 0;
    struct query query = START("rows", last + 1, UINT32_MAX);
    while (query_next(&query)) {
        if (table->count == table->blocks.count * BLOCK_ROWS)
            *vector_add(&table->blocks) =
                must_allocate((size_t)BLOCK_ROWS * BLOCK_COLUMNS, sizeof(struct crash_row));
        read_row(table, &query, (struct crash_row *)crash_table_row(table, table->count++));
    }
    return query_finish(&query, error);
}

/* A row that is gone is left with no cluster. */
static bool read_again(struct crash_table *table, struct store *store, struct crash_row *row,
                       struct error *error)
{
    struct query query = START("rows", crash_value(row, CRASH_NUMBER), crash_value(row, CRASH_NUMBER));
    count_row(table, row, -1);
    set_cell(row, CRASH_CLUSTER, 0);
    if (query_next(&query))
        read_row(table, &query, row);
    return query_finish(&query, error);
}

static void forget_texts(struct crash_table *table)
{
    texts_release(&table->names);
    texts_release(&table->signatures);
    texts_release(&table->cluster_ids);
    texts_release(&table->parts);
    table->epoch++;
}

static void drop_deleted(struct crash_table *table)
{
    size_t kept = 0;
    FOR_EACH_ROW (row, table) {
        if (!crash_value(row, CRASH_CLUSTER))
            continue;
        struct crash_row *place = (struct crash_row *)crash_table_row(table, kept++);
        for (size_t column = 0; place != row && column < BLOCK_COLUMNS; column++)
            set_cell(place, column, row[column * BLOCK_ROWS].cell);
    }
    table->count = kept;
    forget_texts(table);
}

static bool take_in_edits(struct crash_table *table, struct store *store, struct error *error)
{
    GUARD(query_end) struct query query = START("edited", table->version.edit);
    bool deleted = false;
    while (query_next(&query)) {
        struct crash_row *row = (struct crash_row *)crash_table_find(table, column_integer(&query, 0));
        if (row && !read_again(table, store, row, error))
            return false;
        deleted |= !row || !crash_value(row, CRASH_CLUSTER);
    }
    if (deleted)
        drop_deleted(table);
    return query_finish(&query, error);
}

bool table_version_read(struct store *store, struct table_version *version, struct error *error)
{
    if (!store_begin_read(store, error))
        return false;
    struct query query = START("version");
    *version = (struct table_version){0};
    if (query_next(&query))
        *version = (struct table_version){column_integer(&query, 0), column_integer(&query, 1),
                                          column_integer(&query, 2), column_integer(&query, 3)};
    return query_finish(&query, error);
}

static bool take_in_texts(struct crash_table *table, struct store *store, struct error *error)
{
    return texts_update(&table->names, START("names"), error) &&
           texts_update(&table->cluster_ids, START("cluster_ids"), error) &&
           texts_update(&table->signatures, START("signatures"), error) &&
           texts_update(&table->parts, START("parts"), error);
}

static bool update(struct crash_table *table, struct store *store, struct error *error)
{
    struct table_version stored;
    if (!table_version_read(store, &stored, error))
        return false;
    int64_t taken = table->version.edit;
    bool afresh = !table->count || stored.oldest_edit > taken + 1 || stored.edit < taken;
    if (afresh)
        crash_table_release(table);
    if (!take_in_new(table, store, error))
        return false;
    if (!afresh && stored.edit > taken && !take_in_edits(table, store, error))
        return false;
    table->version = stored;
    return take_in_texts(table, store, error);
}

const char *crash_text(const struct crash_table *table, enum crash_column column, size_t value)
{
    if (!value)
        return NULL;
    if (column == CRASH_CLUSTER)
        return text_numbered(&table->signatures, value);
    if (column != CRASH_TAGS && column != CRASH_LABELS)
        return text_numbered(&table->names, value);
    const char *json = text_numbered(&table->parts, value);
    return *json ? json : NULL;
}

bool crash_table_update(struct crash_table *table, struct store *store, struct error *error)
{
    if (update(table, store, error))
        return true;
    crash_table_release(table);
    return false;
}

void crash_table_release(struct crash_table *table)
{
    FOR_EACH (block, &table->blocks)
        free(*block);
    vector_release(&table->blocks);
    forget_texts(table);
    vector_release(&table->days.crashes);
    for (size_t column = 0; column < COUNT_OF(table->counts); column++)
        vector_release(&table->counts[column].crashes);
    *table = (struct crash_table){.epoch = table->epoch};
}
