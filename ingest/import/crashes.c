#include "ingest/import/crashes.h"

#include "base/system/file.h"
#include "base/time.h"
#include "ingest/import/batch.h"

/* A commit writes each index page that it touched, so long ones are cheaper; but other writers wait. */
#define TRANSACTION_AGE (8 * SECOND)
enum { REFUSALS_OF_A_WRONG_FILE = 100 };

struct crash_import_state {
    struct crash_import *import;
    const char *name;
    size_t stored, refused;
};

static bool is_wrong_file(const struct crash_import_state *reading)
{
    return !reading->stored && reading->refused >= REFUSALS_OF_A_WRONG_FILE;
}

static void refuse(struct crash_import_state *reading, const struct batch_entry *entry)
{
    struct error reason;
    if (entry->line)
        error_set(&reason, "%s:%zu: %s", reading->name, entry->line, entry->reason);
    else
        error_set(&reason, "%s: %s", reading->name, entry->reason);
    reading->refused++;
    if (is_wrong_file(reading))
        error_set(&reason, "%s: none of the first %zu entries is a record, so the rest was not read",
                  reading->name, reading->refused);
    reading->import->refused++;
    reading->import->refuse(reason.message);
}

/* Leaves the batch empty. */
static bool store_batch(struct crash_import_state *reading, struct record_batch *batch, struct error *error)
{
    struct crash_import *import = reading->import;
    batch_await(batch);
    FOR_EACH (entry, &batch->entries) {
        struct put_result result;
        if (is_wrong_file(reading))
            break;
        if (!entry->record) {
            refuse(reading, entry);
            continue;
        }
        if (!classifier_put(import->classifier, entry->record, PUT_BACKFILL, &result, error))
            return failure_within(error, "%s:%zu", reading->name, entry->line);
        reading->stored++;
        import->added += result.outcome == PUT_ADDED;
        import->improved += result.outcome == PUT_IMPROVED;
        import->unchanged += result.outcome == PUT_UNCHANGED || result.outcome == PUT_DELETED;
    }
    batch_release(batch);
    return store_commit_after(import->store, TRANSACTION_AGE, error);
}

static bool import_stream(struct crash_import_state *reading, struct json_stream *stream, struct error *error)
{
    GUARD(batch_release) struct record_batch one = {0};
    GUARD(batch_release) struct record_batch other = {0};
    bool last = false;
    for (struct record_batch *next = &one; !last && !is_wrong_file(reading);
         next = next == &one ? &other : &one) {
        batch_start(next, stream);
        last = next->last;
        if (!store_batch(reading, next == &one ? &other : &one, error))
            return false;
        /* Nothing is held back, and no lock is held, while a pipe is silent. */
        if ((last || next->dry) &&
            (!store_batch(reading, next, error) || !store_commit(reading->import->store, error)))
            return false;
    }
    return true;
}

bool import_crashes(struct crash_import *import, const char *path, struct error *error)
{
    GUARD(json_stream_close) struct json_stream *stream = json_stream_open(path, error);
    if (!stream) {
        import->refused++;
        import->refuse(error->message);
        return true;
    }
    struct crash_import_state reading = {import, input_name(path)};
    return store_expect_bulk(import->store, error) && import_stream(&reading, stream, error);
}
