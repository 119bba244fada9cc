#include "epidemiology/inventory/inventory.h"

#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "epidemiology/inventory/entry.h"
#include "schema/query.h"

#include <math.h>

#define SQL(name) "inventory/inventory.sql:" name
#define START(name, ...) query_start(store, epidemiology_assets, SQL(name), __VA_ARGS__)

enum { MOST_ROWS = 5000000 };

struct inventory {
    struct arena arena;
    VECTOR(struct inventory_entry) all;
    json_t *label_keys;
};

void inventory_free(struct inventory *inventory)
{
    if (!inventory)
        return;
    arena_release(&inventory->arena);
    vector_release(&inventory->all);
    json_decref(inventory->label_keys);
    free(inventory);
}

const json_t *inventory_label_keys(const struct inventory *inventory)
{
    return inventory->label_keys;
}

static bool add_entry(const struct row *row, void *context, struct error *error)
{
    struct inventory *inventory = context;
    if (inventory->all.count == MOST_ROWS)
        return failure(error, "more than %d rows", MOST_ROWS);
    return entry_from_row(row, &inventory->arena, vector_add(&inventory->all), inventory->label_keys, error);
}

static int64_t start_of(const struct inventory_entry *entry)
{
    return entry->start.known ? entry->start.value : -1;
}

static int by_host_then_start(const void *first, const void *second)
{
    const struct inventory_entry *a = first, *b = second;
    int order = strcmp(a->host, b->host);
    order = order ? order : COMPARE(start_of(a), start_of(b));
    return order ? order : strverscmp(a->where, b->where);
}

static bool same_number(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static bool same_entry(const struct inventory_entry *a, const struct inventory_entry *b)
{
    return start_of(a) == start_of(b) && a->finish.value == b->finish.value &&
           a->cpus.value == b->cpus.value && text_equal(a->cpu_model, b->cpu_model) &&
           text_equal(a->labels, b->labels) && same_number(a->weight, b->weight) &&
           same_number(a->price, b->price);
}

/* A name and a time must lead to one row. A replacement may overlap a little, and dates may be rounded. */
static bool check_overlaps(struct inventory *inventory, struct error *error)
{
    vector_sort(&inventory->all, by_host_then_start);
    for (size_t i = 1; i < inventory->all.count; i++) {
        const struct inventory_entry *later = &inventory->all.items[i], *earlier = later - 1;
        if (strcmp(earlier->host, later->host) || same_entry(earlier, later))
            continue;
        if (start_of(earlier) == start_of(later) ||
            (earlier->finish.known && earlier->finish.value - DAY > start_of(later)))
            return failure(
                error,
                "%s: %s is also at %s, at the same time; give each life of a name its own 'from' and 'until'",
                later->where, later->host, earlier->where);
    }
    return true;
}

static bool read_file(struct inventory *inventory, const char *path, struct error *error)
{
    size_t before = inventory->all.count;
    GUARD(vector_release) text_list headings = entry_headings();
    return rows_read(path, headings.items, add_entry, inventory, error) &&
           (inventory->all.count > before || failure(error, "%s lists no hosts", input_name(path)));
}

struct inventory *inventory_read(const text_list *paths, struct error *error)
{
    GUARD(inventory_free) struct inventory *inventory = NEW(struct inventory);
    inventory->label_keys = json_object();
    FOR_EACH (path, paths)
        if (!read_file(inventory, *path, error))
            return NULL;
    return check_overlaps(inventory, error) ? TAKE(inventory) : NULL;
}

/* SQLite stores NaN as NULL. */
static bool put_entry(struct store *store, const struct inventory_entry *entry, struct error *error)
{
    if (!query_run(START("drop_lesser", entry->host, entry->start, entry->finish), error))
        return false;
    struct query query = START("put", entry->host, entry->start, entry->finish, entry->cpu_model, entry->cpus,
                               entry->weight, entry->price, entry->labels);
    return query_finish(&query, error);
}

static bool put_entries(struct store *store, const struct inventory *inventory, enum inventory_mode mode,
                        struct inventory_counts *counts, struct error *error)
{
    int64_t now = time_now();
    if (mode == INVENTORY_REPLACE && !store_run(store, epidemiology_assets, SQL("clear"), error))
        return false;
    /* Those that are in the files come back to life below. */
    if (mode == INVENTORY_CURRENT && !query_number(START("end_all", now), &counts->ended, error))
        return false;
    FOR_EACH (entry, &inventory->all)
        if (!put_entry(store, entry, error))
            return false;
    counts->rows = (int64_t)inventory->all.count;
    return mode != INVENTORY_CURRENT || query_number(START("count_ended", now), &counts->ended, error);
}

bool inventory_store(struct store *store, const struct inventory *inventory, enum inventory_mode mode,
                     struct inventory_counts *counts, struct error *error)
{
    *counts = (struct inventory_counts){0};
    bool done = store_begin(store, error) && put_entries(store, inventory, mode, counts, error) &&
                store_mark_changed(store, error) && store_commit(store, error);
    store_rollback(store);
    return done;
}
