#include "schema/history/series.h"

#include "base/text.h"

enum { MOST_SERIES = 5000000 };

/* Whether a series' name, less its labels, is `name`. */
static bool series_is(const char *series, const char *name)
{
    return text_starts_with(series, name) && strcspn(series, "{") == strlen(name);
}

/* The agent leaves a stuck counter out, but node_exporter does not. Data counters count words of four bytes.
 */
static double ceiling_of(const char *name)
{
    static const struct {
        const char *part;
        double ceiling;
    } NARROW[] = {{"_local_link_integrity_", 15},
                  {"_excessive_buffer_", 15},
                  {"_link_", 255},
                  {"_constraint_", 255},
                  {"_symbol_", 65535},
                  {"_vl15_", 65535},
                  {"_port_errors_", 65535},
                  {"_port_discards_", 65535},
                  {"_port_receive_", 65535},
                  {"_port_data_", 4.0 * UINT32_MAX},
                  {"", UINT32_MAX}};
    for (size_t i = 0; text_starts_with(name, "node_infiniband_"); i++)
        if (strstr(name, NARROW[i].part))
            return NARROW[i].ceiling;
    return 0;
}

static const char *error_kind_of(const char *name)
{
    if (series_is(name, "node_edac_correctable_errors_total") ||
        series_is(name, "node_mce_threshold_interrupts_total"))
        return "corrected";
    if (series_is(name, "node_edac_uncorrectable_errors_total") ||
        series_is(name, "node_mce_deferred_errors_total"))
        return "uncorrected";
    bool is_row = series_is(name, "node_interrupts_total") && strstr(name, "type=\"MCE\"");
    return is_row || series_is(name, "node_mce_exceptions_total") ? "machine-check" : NULL;
}

static const struct series *remember(struct series_table *table, int64_t number, const char *name)
{
    struct map_entry *entry = map_add(&table->by_name, name, strlen(name));
    struct series *series = entry->value = arena_allocate(&table->arena, 1, sizeof *series);
    const char *bare = arena_copy_span(&table->arena, name, strcspn(name, "{"));
    *series = (struct series){number,
                              entry->key,
                              text_ends_with(bare, "_total"),
                              text_starts_with(bare, "node_pressure_"),
                              .ceiling = ceiling_of(bare),
                              error_kind_of(name)};
    series->is_average = series->is_share && !series->cumulative;
    map_add(&table->by_number, &number, sizeof number)->value = series;
    return series;
}

const struct series *series_numbered(struct series_table *table, int64_t number, struct error *error)
{
    const struct series *series = map_get(&table->by_number, &number, sizeof number);
    if (series)
        return series;
    struct query query = history_query(table->store, "series_name", number);
    series = query_next(&query) ? remember(table, number, column_text(&query, 0)) : NULL;
    if (!query_finish(&query, error))
        return NULL;
    if (!series)
        error_set(error, "%s: its samples are damaged", store_path(table->store));
    return series;
}

const struct series *series_stored(struct series_table *table, const char *name, struct error *error)
{
    const struct series *series = map_get(&table->by_name, name, strlen(name));
    if (series)
        return series;
    int64_t number;
    if (!query_number(history_query(table->store, "series_number", name), &number, error))
        return NULL;
    if (!number) {
        if (!query_insert(history_query(table->store, "add_series", name), &number, error))
            return NULL;
    }
    if (number <= MOST_SERIES)
        return remember(table, number, name);
    error_set(error, "more than %d different series; leave out labels that never repeat", MOST_SERIES);
    return NULL;
}

void series_table_release(struct series_table *table)
{
    map_release(&table->by_number);
    map_release(&table->by_name);
    arena_release(&table->arena);
}
