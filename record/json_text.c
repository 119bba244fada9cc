#include "record/json_text.h"

#include "base/text.h"
#include "base/time.h"
#include "record/json.h"

/* The length of the start that needs no escapes. */
static size_t plain_length(const char *text)
{
    const char *at = text;
    while (*at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
        at++;
    return (size_t)(at - text);
}

static void append_quoted(struct buffer *out, const char *text, size_t length)
{
    buffer_append_text(out, "\"");
    buffer_append(out, text, length);
    buffer_append_text(out, "\"");
}

/* `flags` are jansson's. */
static void append_string(struct buffer *out, const char *text, size_t flags)
{
    size_t length = text ? plain_length(text) : 0;
    if (!text) {
        buffer_append_text(out, "null");
    } else if (!text[length]) {
        append_quoted(out, text, length);
    } else {
        GUARD(json_decref) json_t *string = json_string(text);
        GUARD(free) char *escaped = json_dumps(string, JSON_ENCODE_ANY | flags);
        buffer_append_text(out, escaped ?: "null");
    }
}

static void append_integer(struct buffer *out, int64_t value)
{
    char text[sizeof "-9223372036854775808"], *end = text + sizeof text, *start = end;
    uint64_t left = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--start = (char)('0' + left % 10);
    while (left /= 10);
    if (value < 0)
        *--start = '-';
    buffer_append(out, start, (size_t)(end - start));
}

static void append_number(struct buffer *out, enum field_type type, struct maybe number)
{
    char text[MAX((int)TIME_TEXT_SIZE, (int)ADDRESS_TEXT_SIZE)];
    if (!number.known)
        buffer_append_text(out, "null");
    else if (type == FIELD_ADDRESS)
        append_quoted(out, text, strlen(address_to_text((uint64_t)number.value, text)));
    else if (type == FIELD_TIME)
        append_quoted(out, text, strlen(time_to_text(number.value, text)));
    else if (type == FIELD_FLAG)
        buffer_append_text(out, number.value ? "true" : "false");
    else
        append_integer(out, number.value);
}

void json_text_string(struct buffer *out, const char *text)
{
    json_text_separate(out);
    append_string(out, text, JSON_ENSURE_ASCII);
}

void json_text_stored_string(struct buffer *out, const char *text)
{
    json_text_separate(out);
    append_string(out, text, 0);
}

/* A key cannot be null, so bytes that are not UTF-8 are replaced. */
void json_text_key(struct buffer *out, const char *key)
{
    GUARD(arena_release) struct arena arena = {0};
    json_text_string(out, key[plain_length(key)] ? utf8_copy(&arena, key, strlen(key)) : key);
    buffer_append_text(out, ":");
}

void json_text_integer(struct buffer *out, int64_t value)
{
    json_text_separate(out);
    append_integer(out, value);
}

void json_text_number(struct buffer *out, enum field_type type, struct maybe number)
{
    json_text_separate(out);
    append_number(out, type, number);
}

static void append_member(struct buffer *out, const struct field *field, const void *owner, size_t flags)
{
    json_text_separate(out);
    buffer_append(out, field->json_key, field->json_key_size);
    if (field->type == FIELD_TEXT)
        append_string(out, field_text(field, owner), flags);
    else
        append_number(out, field->type, *field_number(field, owner));
}

void json_text_members(struct buffer *out, const struct field *table, const void *owner)
{
    for (; table->name; table++)
        append_member(out, table, owner, JSON_ENSURE_ASCII);
}

void json_text_stored_object(struct buffer *out, const struct field *table, const void *owner)
{
    json_text_raw(out, "{");
    for (; table->name; table++)
        if (table->type == FIELD_TEXT ? field_text(table, owner) != NULL : field_number(table, owner)->known)
            append_member(out, table, owner, 0);
    buffer_append_text(out, "}");
}
