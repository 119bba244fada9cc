#include "ingest/import/batch.h"

#include "record/facts/spellings.h"
#include "record/json.h"

#define MOST_BYTES (2 * MIB)
enum { MOST_ENTRIES = 256, LONGEST_ID = 128 };

/* A record that a script made may spell a key as a sidecar would. */
static void respell(json_t *object, const char *const *spellings)
{
    const char *key = json_spelled_key(object, spellings);
    if (strcmp(key, spellings[0]))
        json_object_set(object, spellings[0], json_object_get(object, key));
}

static struct record *parse_record(const struct batch_entry *entry, struct error *error)
{
    json_error_t fault;
    GUARD(json_decref) json_t *object = json_loadb(entry->text, entry->size, 0, &fault);
    if (!object) {
        error_set(error, "not valid JSON: %s", fault.text);
        return NULL;
    }
    respell(object, HOST_SPELLINGS);
    respell(object, TIME_SPELLINGS);
    respell(object, CPU_SPELLINGS);
    respell(object, CPU_MODEL_SPELLINGS);
    GUARD(record_free) struct record *record = record_from_json(object, error);
    if (record && (!record->id || !*record->id || strlen(record->id) > LONGEST_ID)) {
        error_set(error, "id: a record needs one, of at most %d characters", LONGEST_ID);
        return NULL;
    }
    return TAKE(record);
}

static void *parse_batch(void *context)
{
    struct record_batch *batch = context;
    struct error reason;
    FOR_EACH (entry, &batch->entries)
        if (entry->text && !(entry->record = parse_record(entry, &reason)))
            entry->reason = arena_copy(&batch->arena, reason.message);
    return NULL;
}

static void read_entry(struct record_batch *batch, struct json_stream *stream)
{
    struct json_item item;
    struct error reason;
    enum json_step step = json_stream_next(stream, &item, &reason);
    batch->last = step == JSON_END || step == JSON_UNREADABLE;
    if (step == JSON_ITEM)
        *vector_add(&batch->entries) =
            (struct batch_entry){arena_copy_span(&batch->arena, item.text, item.size), item.size, item.line};
    else if (step != JSON_END)
        *vector_add(&batch->entries) = (struct batch_entry){
            .line = batch->last ? 0 : item.line, .reason = arena_copy(&batch->arena, reason.message)};
    batch->dry = !batch->last && json_stream_is_dry(stream);
}

void batch_start(struct record_batch *batch, struct json_stream *stream)
{
    while (!batch->last && !batch->dry && batch->entries.count < MOST_ENTRIES &&
           batch->arena.bytes < MOST_BYTES)
        read_entry(batch, stream);
    batch->parsing = !pthread_create(&batch->parser, NULL, parse_batch, batch);
    if (!batch->parsing)
        parse_batch(batch);
}

void batch_await(struct record_batch *batch)
{
    if (batch->parsing)
        pthread_join(batch->parser, NULL);
    batch->parsing = false;
}

void batch_release(struct record_batch *batch)
{
    batch_await(batch);
    FOR_EACH (entry, &batch->entries)
        record_free(entry->record);
    vector_release(&batch->entries);
    arena_release(&batch->arena);
    *batch = (struct record_batch){0};
}
