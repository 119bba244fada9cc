/* One batch is loaded while the one before it is printed, each on a thread of its own. */
#include "cli/output/records.h"

#include "base/system/parallel.h"
#include "record/json.h"
#include "schema/crashes/crashes.h"

#define MOST_BATCH_BYTES (4 * MIB)
#define BYTES_A_WRITE (64 * KIB)
enum { MOST_BATCH_RECORDS = 512 };

typedef VECTOR(struct record *) record_batch;

struct record_printer {
    struct store *store;
    struct query *crashes;
    struct error *error;
    bool failed;
    record_batch loading, printing;
};

static void batch_release(record_batch *batch)
{
    FOR_EACH (record, batch)
        record_free(*record);
    vector_release(batch);
}

static void load_batch(struct record_printer *printer)
{
    record_batch *batch = &printer->loading;
    size_t bytes = 0;
    while (!printer->failed && batch->count < MOST_BATCH_RECORDS && bytes < MOST_BATCH_BYTES &&
           query_next(printer->crashes)) {
        struct record *record =
            crash_load(printer->store, column_integer(printer->crashes, 0), printer->error);
        printer->failed = !record;
        if (record) {
            *vector_add(batch) = record;
            bytes += record->arena.bytes;
        }
    }
}

static void print_batch(const record_batch *batch)
{
    GUARD(buffer_release) struct buffer lines = {.limit = SIZE_MAX / 2};
    for (size_t i = 0; i < batch->count; i++) {
        record_write_json(batch->items[i], &lines);
        buffer_append_text(&lines, "\n");
        if (lines.size >= BYTES_A_WRITE || i + 1 == batch->count) {
            fwrite(lines.data, 1, lines.size, stdout);
            buffer_truncate(&lines, 0);
        }
    }
}

static void load_or_print(void *context, size_t index, UNUSED size_t thread)
{
    struct record_printer *printer = context;
    if (index) {
        print_batch(&printer->printing);
    } else {
        batch_release(&printer->loading);
        load_batch(printer);
    }
}

bool print_records(struct store *store, struct query *crashes, struct error *error)
{
    struct record_printer printer = {store, crashes, error};
    do {
        parallel_for(2, load_or_print, &printer);
        record_batch printed = printer.printing;
        printer.printing = printer.loading;
        printer.loading = printed;
    } while (printer.printing.count && !ferror(stdout));
    batch_release(&printer.loading);
    batch_release(&printer.printing);
    return !printer.failed && query_finish(crashes, error);
}
