/* A file of samples, through the store and back; and a stored block. */
#include "fuzz.h"

#include "ingest/samples/import.h"
#include "schema/history/block.h"
#include "schema/history/rates.h"

static void check_reason(const struct sample_import *import, const struct error *reason)
{
    if (!import->refused || !*reason->message)
        abort();
}

static void read_as_block(struct store *store, const uint8_t *data, size_t size)
{
    GUARD(series_table_release) struct series_table table = {store};
    GUARD(history_release) struct history history = {0};
    GUARD(vector_release) rate_list rates = {0};
    struct history_request request = {.until = INT64_MAX, .only = size % 2 ? &(text_list){0} : NULL};
    if (!block_read(&table, cursor_over(data, size), &request, &history, NULL))
        return;
    history_settle(&history);
    FOR_EACH (track, &history.tracks)
        rates_of(&history, *track, &rates);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct store *store;
    struct error error;
    store = store ? store : store_open(NULL, STORE_CREATE, &error);
    const char *path = as_file(data, size);
    GUARD(sample_import_release)
    struct sample_import import = {store, .host = "a", .resource = "io", .time = DAY, .refuse = check_reason};
    if (!sample_import_start(&import, &error) || !import_sample_files(&import, path, &error) ||
        !sample_import_flush(&import, &error))
        abort();
    read_as_block(store, data, size);
    struct query query =
        query_start_sql(store, "SELECT max(rate), (SELECT count(*) FROM hardware_errors) FROM samples");
    if (!query_finish(&query, &error))
        abort();
    query = query_start_sql(store, "DELETE FROM sample_host");
    if (!query_finish(&query, &error))
        abort();
    return 0;
}
