/* Writing a record as JSON. It goes straight into text, since `export` writes millions. */
#include "base/text.h"
#include "base/time.h"
#include "record/json.h"

#include <inttypes.h>

/* A comma goes before anything but the first member or element, and but a member's value. */
static void separate(struct buffer *out)
{
    char last = out->size ? out->data[out->size - 1] : '\n';
    if (last != '{' && last != '[' && last != ':' && last != '\n')
        buffer_append(out, ",", 1);
}

static void write_raw(struct buffer *out, const char *json)
{
    separate(out);
    buffer_append_text(out, json);
}

/* For text that needs no escapes. `end` is the closing quote and what follows it. */
static void write_quoted(struct buffer *out, const char *text, const char *end)
{
    write_raw(out, "\"");
    buffer_append_text(out, text);
    buffer_append_text(out, end);
}

static bool needs_escapes(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
        text++;
    return *text;
}

static void write_text(struct buffer *out, const char *text)
{
    if (!text) {
        write_raw(out, "null");
    } else if (!needs_escapes(text)) {
        write_quoted(out, text, "\"");
    } else {
        GUARD(json_decref) json_t *string = json_string(text);
        GUARD(free) char *escaped = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        write_raw(out, escaped ?: "null");
    }
}

static void write_key(struct buffer *out, const char *name)
{
    write_quoted(out, name, "\":");
}

/* A key that a user or a core chose. */
static void write_free_key(struct buffer *out, const char *key)
{
    GUARD(arena_release) struct arena arena = {0};
    write_text(out, needs_escapes(key) ? utf8_copy(&arena, key, strlen(key)) : key);
    buffer_append(out, ":", 1);
}

static void write_integer(struct buffer *out, int64_t value)
{
    separate(out);
    buffer_printf(out, "%" PRId64, value);
}

static void write_number(struct buffer *out, enum field_type type, struct maybe number)
{
    char text[MAX((int)TIME_TEXT_SIZE, (int)ADDRESS_TEXT_SIZE)];
    if (!number.known)
        write_raw(out, "null");
    else if (type == FIELD_ADDRESS)
        write_quoted(out, address_to_text((uint64_t)number.value, text), "\"");
    else if (type == FIELD_TIME)
        write_quoted(out, time_to_text(number.value, text), "\"");
    else if (type == FIELD_FLAG)
        write_raw(out, number.value ? "true" : "false");
    else
        write_integer(out, number.value);
}

static void write_members(struct buffer *out, const struct field *table, const void *owner)
{
    for (; table->name; table++) {
        write_key(out, table->name);
        if (table->type == FIELD_TEXT)
            write_text(out, field_text(table, owner));
        else
            write_number(out, table->type, *field_number(table, owner));
    }
}

static void write_object(struct buffer *out, const struct field *table, const void *owner)
{
    write_raw(out, "{");
    write_members(out, table, owner);
    buffer_append(out, "}", 1);
}

static void write_list(struct buffer *out, const char *key, const struct field *table, const void *items,
                       size_t count, size_t size)
{
    write_quoted(out, key, "\":[");
    for (size_t i = 0; i < count; i++)
        write_object(out, table, (const char *)items + i * size);
    buffer_append(out, "]", 1);
}
#define WRITE_LIST(out, key, table, list) \
    write_list(out, key, table, (list).items, (list).count, sizeof *(list).items)

static void write_texts(struct buffer *out, const char *key, const text_list *texts)
{
    write_quoted(out, key, "\":[");
    FOR_EACH (text, texts)
        write_text(out, *text);
    buffer_append(out, "]", 1);
}

static void write_frames(struct buffer *out, const struct record *record, const frame_list *frames)
{
    write_raw(out, "\"frames\":[");
    FOR_EACH (frame, frames) {
        write_raw(out, "{");
        write_members(out, FRAME_FIELDS, frame);
        if (record->has_variables && frame->variables.items)
            WRITE_LIST(out, "variables", VARIABLE_FIELDS, frame->variables);
        else if (record->has_variables)
            write_raw(out, "\"variables\":null");
        buffer_append(out, "}", 1);
    }
    buffer_append(out, "]", 1);
}

static void write_threads(struct buffer *out, const struct record *record)
{
    write_raw(out, "\"threads\":[");
    FOR_EACH (group, &record->threads) {
        write_raw(out, "{\"tids\":[");
        FOR_EACH (tid, &group->tids)
            write_integer(out, *tid);
        buffer_append(out, "]", 1);
        write_members(out, THREAD_FIELDS, group);
        write_frames(out, record, &group->frames);
        buffer_append(out, "}", 1);
    }
    buffer_append(out, "]", 1);
}

static void write_labels(struct buffer *out, const struct record *record)
{
    write_raw(out, "\"labels\":{");
    FOR_EACH (label, &record->labels) {
        write_free_key(out, label->key);
        write_text(out, label->value);
    }
    buffer_append(out, "}", 1);
}

static void write_registers(struct buffer *out, const struct record *record)
{
    write_raw(out, "\"registers\":{");
    FOR_EACH (word, &record->registers) {
        write_free_key(out, word->name);
        write_number(out, FIELD_ADDRESS, (struct maybe){(int64_t)word->value, !word->hidden});
    }
    buffer_append(out, "}", 1);
}

void record_write_json(const struct record *record, struct buffer *out)
{
    buffer_append_text(out, "{\"format\":");
    write_integer(out, RECORD_FORMAT);
    write_members(out, RECORD_FIELDS, record);
    write_texts(out, "tags", &record->tags);
    write_labels(out, record);
    write_key(out, "features");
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

json_t *fields_to_json(const struct field *table, const void *owner)
{
    GUARD(buffer_release) struct buffer text = {.limit = SIZE_MAX / 2};
    write_object(&text, table, owner);
    return json_loadb(text.data, text.size, 0, NULL);
}
