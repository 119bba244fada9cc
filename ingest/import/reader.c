#include "ingest/import/reader.h"

#include "base/system/lock.h"
#include "record/facts/spellings.h"
#include "record/json.h"

#include <errno.h>

#define MOST_READY_BYTES (4 * MIB)
#define PATIENCE (SECOND / 10)
/* Waking the other thread for each entry would cost more than the entry does. */
enum { ENOUGH_ENTRIES = 128, MOST_READY_ENTRIES = 1024 };

struct record_reader {
    struct json_stream *stream;
    struct ruleset *rules;
    pthread_t thread;
    record_entry_list taken;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    record_entry_list ready, spent;
    size_t ready_bytes;
    bool ended, stopping;
};

static void entries_release(record_entry_list *entries)
{
    FOR_EACH (entry, entries) {
        record_free(entry->record);
        free(entry->reason);
    }
    vector_release(entries);
}

/* A record that a script made may spell a key as a sidecar would. */
static void respell(struct json_node *object, const char *const *spellings)
{
    if (node_member(object, *spellings))
        return;
    for (const char *const *spelling = spellings; *spelling; spelling++) {
        FOR_EACH_NODE (member, object) {
            if (key_is(member->key, *spelling)) {
                member->key = *spellings;
                member->key_size = (uint32_t)strlen(*spellings);
                return;
            }
        }
    }
}

/* Gives `object` for a JSON_ITEM. */
static enum json_step read_object(struct json_stream *stream, struct arena *arena, struct json_item *item,
                                  struct json_node **object, struct error *error)
{
    if (json_stream_peek_line(stream, item) &&
        (*object = json_tree_parse(arena, item->text, item->size, NULL))) {
        json_stream_take_line(stream, item);
        return JSON_ITEM;
    }
    enum json_step step = json_stream_next(stream, item, error);
    if (step != JSON_ITEM)
        return step;
    *object = json_tree_parse(arena, item->text, item->size, error);
    return *object ? JSON_ITEM : JSON_BAD_ITEM;
}

static struct record *read_record(struct json_node *object, struct error *error)
{
    respell(object, HOST_SPELLINGS);
    respell(object, TIME_SPELLINGS);
    respell(object, CPU_SPELLINGS);
    respell(object, CPU_MODEL_SPELLINGS);
    return record_to_store_from_json(object, error);
}

static bool is_full(const struct record_reader *reader)
{
    return reader->ready.count >= MOST_READY_ENTRIES || reader->ready_bytes >= MOST_READY_BYTES;
}

static bool has_enough(const struct record_reader *reader)
{
    return reader->ready.count >= ENOUGH_ENTRIES || is_full(reader) || reader->ended;
}

/* What the reading thread learns when it hands an entry over. */
struct handover {
    record_entry_list spent;
    bool is_ahead, must_stop;
};

static struct handover hand_over(struct record_reader *reader, struct record_entry entry, size_t bytes)
{
    LOCKED(&reader->lock);
    bool had_enough = has_enough(reader);
    *vector_add(&reader->ready) = entry;
    reader->ready_bytes += bytes;
    if (!had_enough && has_enough(reader))
        pthread_cond_signal(&reader->changed);
    while (is_full(reader) && !reader->stopping)
        pthread_cond_wait(&reader->changed, &reader->lock);
    struct handover handover = {reader->spent, had_enough, reader->stopping};
    reader->spent = (record_entry_list){0};
    return handover;
}

static void *read_entries(void *context)
{
    struct record_reader *reader = context;
    struct handover handover = {0};
    for (enum json_step step = JSON_ITEM; step != JSON_UNREADABLE && !handover.must_stop;) {
        GUARD(arena_release) struct arena arena = {0};
        struct json_item item = {0};
        struct json_node *object = NULL;
        struct error reason;
        if ((step = read_object(reader->stream, &arena, &item, &object, &reason)) == JSON_END)
            break;
        struct record_entry entry = {step == JSON_UNREADABLE ? 0 : item.line};
        entry.record = step == JSON_ITEM ? read_record(object, &reason) : NULL;
        if (!entry.record)
            entry.reason = must_copy(reason.message);
        else if (handover.is_ahead && ruleset_classify(reader->rules, entry.record, NULL))
            entry.classified_by = ruleset_fingerprint(reader->rules);
        handover = hand_over(reader, entry, item.size);
        entries_release(&handover.spent);
    }
    LOCKED(&reader->lock);
    reader->ended = true;
    pthread_cond_signal(&reader->changed);
    return NULL;
}

struct record_reader *record_reader_start(struct json_stream *stream, struct ruleset *rules,
                                          struct error *error)
{
    GUARD(free) struct record_reader *reader = NEW(struct record_reader);
    *reader = (struct record_reader){stream, rules, .lock = PTHREAD_MUTEX_INITIALIZER,
                                     .changed = PTHREAD_COND_INITIALIZER};
    errno = pthread_create(&reader->thread, NULL, read_entries, reader);
    if (!errno)
        return TAKE(reader);
    error_set_errno(error, "cannot start a thread");
    return NULL;
}

const record_entry_list *record_reader_take(struct record_reader *reader)
{
    LOCKED(&reader->lock);
    FOR_EACH (entry, &reader->taken)
        *vector_add(&reader->spent) = *entry;
    if (!has_enough(reader))
        condition_wait(&reader->changed, &reader->lock, PATIENCE);
    record_entry_list emptied = {reader->taken.items, 0, reader->taken.capacity};
    reader->taken = reader->ready;
    reader->ready = emptied;
    reader->ready_bytes = 0;
    pthread_cond_signal(&reader->changed);
    return reader->ended && !reader->taken.count ? NULL : &reader->taken;
}

void record_reader_stop(struct record_reader *reader)
{
    if (!reader)
        return;
    {
        LOCKED(&reader->lock);
        reader->stopping = true;
        pthread_cond_signal(&reader->changed);
    }
    json_stream_interrupt(reader->stream);
    pthread_join(reader->thread, NULL);
    entries_release(&reader->taken);
    entries_release(&reader->ready);
    entries_release(&reader->spent);
    free(reader);
}
