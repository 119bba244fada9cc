#include "ingest/import/crashes.h"

#include "analyzer/record/json.h"
#include "base/json_stream.h"
#include "base/time.h"

/* A commit writes each index page that it touched, so long batches are cheaper; but other writers wait. */
#define BATCH_AGE (2 * SECOND)
enum { LONGEST_ID = 128, REFUSALS_OF_A_WRONG_FILE = 100 };

static struct record *parse_record(const struct json_item *item, struct error *error)
{
    json_error_t fault;
    GUARD(json_decref) json_t *object = json_loadb(item->text, item->size, 0, &fault);
    if (!object) {
        error_set(error, "not valid JSON: %s", fault.text);
        return NULL;
    }
    GUARD(record_free) struct record *record = record_from_json(object, error);
    if (record && (!record->id || !*record->id || strlen(record->id) > LONGEST_ID)) {
        error_set(error, "id: a record needs one, of at most %d characters", LONGEST_ID);
        return NULL;
    }
    return TAKE(record);
}

static bool refuse(struct crash_import *import, const char *path, size_t line, struct error *reason)
{
    if (line)
        error_prefix(reason, "%s:%zu", path, line);
    else if (path)
        error_prefix(reason, "%s", path);
    import->refused++;
    import->refuse(import, reason);
    return true;
}

static bool store_record(struct crash_import *import, struct record *record, struct error *error)
{
    struct put_result result;
    if (!classifier_put(import->classifier, record, PUT_MERGE, &result, error))
        return false;
    import->added += result.outcome == PUT_ADDED;
    import->improved += result.outcome == PUT_IMPROVED;
    import->unchanged += result.outcome == PUT_UNCHANGED;
    return true;
}

static bool import_stream(struct crash_import *import, struct json_stream *stream, const char *name,
                          struct error *error)
{
    struct json_item item;
    struct error reason;
    size_t stored = 0, refused = 0;
    for (enum json_step step; (step = json_stream_next(stream, &item, &reason)) != JSON_END;) {
        if (step == JSON_UNREADABLE)
            return refuse(import, name, 0, &reason);
        GUARD(record_free) struct record *record = step == JSON_ITEM ? parse_record(&item, &reason) : NULL;
        if (record ? !store_record(import, record, error) : !refuse(import, name, item.line, &reason))
            return failure_within(error, "%s:%zu", name, item.line);
        ++*(record ? &stored : &refused);
        if (!stored && refused == REFUSALS_OF_A_WRONG_FILE) {
            error_set(&reason, "none of the first %zu entries is a record, so the rest was not read",
                      refused);
            return refuse(import, name, 0, &reason);
        }
        if (!store_commit_after(import->store, json_stream_is_dry(stream) ? 0 : BATCH_AGE, error))
            return false;
    }
    return true;
}

bool import_crashes(struct crash_import *import, const char *path, struct error *error)
{
    GUARD(json_stream_close) struct json_stream *stream = json_stream_open(path, error);
    if (!stream)
        return refuse(import, NULL, 0, error);
    return import_stream(import, stream, strcmp(path, "-") ? path : "standard input", error) &&
           store_commit(import->store, error);
}
