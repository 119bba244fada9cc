#include "ingest/import/crashes.h"

#include "base/system/file.h"
#include "ingest/import/reader.h"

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

static void refuse(struct crash_import_state *reading, const struct record_entry *entry)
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

static bool store_entry(struct crash_import_state *reading, const struct record_entry *entry,
                        struct error *error)
{
    struct crash_import *import = reading->import;
    struct put_result result;
    if (!classifier_put_classified(import->classifier, entry->record, entry->classified_by, PUT_BACKFILL,
                                   &result, error))
        return failure_within(error, "%s:%zu", reading->name, entry->line);
    reading->stored++;
    import->added += result.outcome == PUT_ADDED;
    import->improved += result.outcome == PUT_IMPROVED;
    import->unchanged += result.outcome == PUT_UNCHANGED || result.outcome == PUT_DELETED;
    return true;
}

static bool store_entries(struct crash_import_state *reading, const record_entry_list *entries,
                          struct error *error)
{
    struct store *store = reading->import->store;
    FOR_EACH (entry, entries) {
        if (is_wrong_file(reading))
            break;
        if (!entry->record)
            refuse(reading, entry);
        else if (!store_entry(reading, entry, error))
            return false;
        if (!store_commit_bulk(store, error))
            return false;
    }
    /* Nothing is held back, and no lock is held, while a pipe is silent. */
    return entries->count || store_commit(store, error);
}

static bool import_stream(struct crash_import_state *reading, struct json_stream *stream, struct error *error)
{
    struct store *store = reading->import->store;
    GUARD(ruleset_free) struct ruleset *rules = ruleset_of_store(store, error);
    GUARD(record_reader_stop)
    struct record_reader *reader = rules ? record_reader_start(stream, rules, error) : NULL;
    if (!reader)
        return false;
    for (const record_entry_list *entries; !is_wrong_file(reading) && (entries = record_reader_take(reader));)
        if (!store_entries(reading, entries, error))
            return false;
    return store_commit(store, error);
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
    return store_expect_bulk(import->store, IMPORT_CACHE_BYTES, error) &&
           import_stream(&reading, stream, error);
}
