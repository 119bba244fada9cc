#include "epidemiology/table/table.h"

#include "base/system/parallel.h"
#include "base/time.h"
#include "schema/query.h"

#include <stdatomic.h>

#define START(name, ...) query_start(store, epidemiology_assets, "table/table.sql:" name, __VA_ARGS__)
enum { MOST_CPU = 65535, LAST_DAY = 100000 };
/* Fewer crashes are read sooner than another connection is opened. */
enum { LEAST_FOR_THREADS = 20000 };

static void count_value(struct counts *counts, size_t value, int change)
{
    while (counts->crashes.count <= value)
        vector_add(&counts->crashes);
    uint32_t *crashes = &counts->crashes.items[value];
    counts->distinct -= value && *crashes;
    *crashes += (uint32_t)change;
    counts->distinct += value && *crashes;
}

static void count_day(struct crash_table *table, const struct crash_row *row, int change)
{
    if (time_of(row) >= 0)
        count_value(&table->days, (size_t)MIN(time_of(row) / DAY, LAST_DAY), change);
}

static void count_row(struct crash_table *table, const struct crash_row *row, int change)
{
    for (int column = 0; column < CRASH_COLUMNS; column++)
        table->highest[column] = MAX(table->highest[column], crash_value(row, column));
    for (int column = FIRST_COUNTED; column <= LAST_COUNTED; column++)
        count_value(&table->counts[column], crash_value(row, column), change);
    count_day(table, row, change);
}

static void set_cell(struct crash_row *row, size_t column, uint64_t value)
{
    row[column * BLOCK_ROWS].cell = (uint32_t)value;
}

static void read_row(const struct query *query, struct crash_row *row)
{
    struct maybe time = column_maybe(query, 0), cpu = column_maybe(query, 1);
    uint64_t stamp = time.known ? (uint64_t)time.value : UINT64_MAX;
    set_cell(row, TIME_LOW, stamp);
    set_cell(row, TIME_HIGH, stamp >> 32);
    set_cell(row, CRASH_CPU,
             cpu.known && cpu.value >= 0 && cpu.value <= MOST_CPU ? (uint64_t)cpu.value + 1 : 0);
    for (int column = 0; column < CRASH_CPU; column++)
        set_cell(row, (size_t)column, (uint64_t)column_integer(query, 2 + column));
}

static struct crash_row *new_block(void)
{
    return must_allocate((size_t)BLOCK_ROWS * BLOCK_COLUMNS, sizeof(struct crash_row));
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
            *vector_add(&table->blocks) = new_block();
        struct crash_row *row = (struct crash_row *)crash_table_row(table, table->count++);
        read_row(&query, row);
        count_row(table, row, 1);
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
    if (query_next(&query)) {
        read_row(&query, row);
        count_row(table, row, 1);
    }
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
    if (deleted) {
        drop_deleted(table);
        forget_texts(table);
    }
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
    if (!texts_update(&table->signatures, START("signatures"), error))
        return false;
    texts_mark_words(&table->signatures);
    return texts_update(&table->names, START("names"), error) &&
           texts_update(&table->cluster_ids, START("cluster_ids"), error) &&
           texts_update(&table->parts, START("parts"), error);
}

/* The first load. Each thread reads through a connection of its own, whose cache is small. */
struct table_load {
    struct crash_table *table;
    const char *path;
    struct table_version version;
    struct store *stores[WIDEST_PARALLEL];
    atomic_bool failed;
};

/* A new connection may see crashes that came since, which are not read. It is of no use if any has been
 * edited. */
static struct store *connect_at(const char *path, struct table_version wanted)
{
    GUARD(store_close) struct store *store = store_open_reader(path, NULL);
    struct table_version seen;
    bool agrees = store && table_version_read(store, &seen, NULL) && seen.edit == wanted.edit &&
                  seen.last >= wanted.last;
    return agrees ? TAKE(store) : NULL;
}

/* The first job reads the texts. Each of the others fills a block from a range of numbers, and leaves the
 * rest of it with no cluster. */
static void load_part(void *context, size_t job, size_t thread)
{
    struct table_load *load = context;
    if (!load->failed && !load->stores[thread])
        load->stores[thread] = connect_at(load->path, load->version);
    struct store *store = load->stores[thread];
    if (!store) {
        load->failed = true;
        return;
    }
    if (!job) {
        if (!take_in_texts(load->table, store, NULL))
            load->failed = true;
        return;
    }
    struct crash_row **block = &load->table->blocks.items[job - 1];
    struct query query = START("rows", (int64_t)(job - 1) * BLOCK_ROWS + 1,
                               MIN((int64_t)job * BLOCK_ROWS, load->version.last));
    for (size_t place = 0; query_next(&query); place++) {
        *block = *block ?: new_block();
        read_row(&query, *block + place);
    }
    if (!query_finish(&query, NULL))
        load->failed = true;
}

static void count_column(void *context, size_t column, UNUSED size_t thread)
{
    struct crash_table *table = context;
    uint32_t highest = 0;
    FOR_EACH_ROW (row, table)
        highest = MAX(highest, crash_value(row, column));
    table->highest[column] = highest;
    struct counts counts = {0};
    if (is_counted_column(column)) {
        FOR_EACH_ROW (row, table)
            count_value(&counts, crash_value(row, column), 1);
        table->counts[column] = counts;
    }
    if (column == CRASH_NUMBER)
        FOR_EACH_ROW (row, table)
            count_day(table, row, 1);
}

static void join_blocks(struct crash_table *table)
{
    vector_keep(block, &table->blocks, *block != NULL);
    table->count = table->blocks.count * BLOCK_ROWS;
    drop_deleted(table);
    while (table->blocks.count > (table->count + BLOCK_ROWS - 1) / BLOCK_ROWS)
        free(table->blocks.items[--table->blocks.count]);
    parallel_for(CRASH_COLUMNS, count_column, table);
}

/* If this fails, the caller's own connection does it all, and tells of any fault. */
static bool load_in_threads(struct crash_table *table, const char *path, struct table_version version)
{
    struct table_load load = {table, path, version};
    while (table->blocks.count * BLOCK_ROWS < (size_t)version.last)
        vector_add(&table->blocks);
    parallel_for(table->blocks.count + 1, load_part, &load);
    for (size_t thread = 0; thread < WIDEST_PARALLEL; thread++)
        store_close(load.stores[thread]);
    if (load.failed)
        return false;
    join_blocks(table);
    return true;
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
    if (afresh && stored.last >= LEAST_FOR_THREADS && !load_in_threads(table, store_path(store), stored))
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
