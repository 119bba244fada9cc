/* Writing a record as JSON. It goes straight into text, since `export` writes millions. */
#include "record/json.h"
#include "record/json_text.h"

static void write_object(struct buffer *out, const struct field *table, const void *owner)
{
    json_text_raw(out, "{");
    json_text_members(out, table, owner);
    buffer_append(out, "}", 1);
}

static void write_list(struct buffer *out, const char *key, const struct field *table, const void *items,
                       size_t count, size_t size)
{
    json_text_key(out, key);
    json_text_raw(out, "[");
    for (size_t i = 0; i < count; i++)
        write_object(out, table, (const char *)items + i * size);
    buffer_append(out, "]", 1);
}
#define WRITE_LIST(out, key, table, list) \
    write_list(out, key, table, (list).items, (list).count, sizeof *(list).items)

static void write_texts(struct buffer *out, const char *key, const text_list *texts)
{
    json_text_key(out, key);
    json_text_raw(out, "[");
    FOR_EACH (text, texts)
        json_text_string(out, *text);
    buffer_append(out, "]", 1);
}

static void write_frames(struct buffer *out, const struct record *record, const frame_list *frames)
{
    json_text_raw(out, "\"frames\":[");
    FOR_EACH (frame, frames) {
        json_text_raw(out, "{");
        json_text_members(out, FRAME_FIELDS, frame);
        if (record->has_variables && frame->variables.items)
            WRITE_LIST(out, "variables", VARIABLE_FIELDS, frame->variables);
        else if (record->has_variables)
            json_text_raw(out, "\"variables\":null");
        buffer_append(out, "}", 1);
    }
    buffer_append(out, "]", 1);
}

static void write_threads(struct buffer *out, const struct record *record)
{
    json_text_raw(out, "\"threads\":[");
    FOR_EACH (group, &record->threads) {
        json_text_raw(out, "{\"tids\":[");
        FOR_EACH (tid, &group->tids)
            json_text_integer(out, *tid);
        buffer_append(out, "]", 1);
        json_text_members(out, THREAD_FIELDS, group);
        write_frames(out, record, &group->frames);
        buffer_append(out, "}", 1);
    }
    buffer_append(out, "]", 1);
}

static void write_labels(struct buffer *out, const struct record *record)
{
    json_text_raw(out, "\"labels\":{");
    FOR_EACH (label, &record->labels) {
        json_text_key(out, label->key);
        json_text_string(out, label->value);
    }
    buffer_append(out, "}", 1);
}

static void write_registers(struct buffer *out, const struct record *record)
{
    json_text_raw(out, "\"registers\":{");
    FOR_EACH (word, &record->registers) {
        json_text_key(out, word->name);
        json_text_number(out, FIELD_ADDRESS, (struct maybe){(int64_t)word->value, !word->hidden});
    }
    buffer_append(out, "}", 1);
}

void record_write_json(const struct record *record, struct buffer *out)
{
    buffer_append_text(out, "{\"format\":");
    json_text_integer(out, RECORD_FORMAT);
    json_text_members(out, RECORD_FIELDS, record);
    write_texts(out, "tags", &record->tags);
    write_labels(out, record);
    json_text_key(out, "features");
    write_object(out, FEATURE_FIELDS, &record->features);
    write_registers(out, record);
    write_frames(out, record, &record->frames);
    WRITE_LIST(out, "modules", MODULE_FIELDS, record->modules);
    WRITE_LIST(out, "red_zone", RED_ZONE_FIELDS, record->red_zone);
    write_texts(out, "problems", &record->problems);
    if (record->threads.count)
        write_threads(out, record);
    buffer_append(out, "}", 1);
}

json_t *record_to_json(const struct record *record)
{
    GUARD(buffer_release) struct buffer text = {.limit = SIZE_MAX / 2};
    record_write_json(record, &text);
    return json_loadb(text.data, text.size, 0, NULL);
}
