/* Writing JSON straight into text, for what is written by the million. Each function adds the comma that is
 * due, so `out` must be empty or end with JSON or a newline. */
#pragma once

#include "base/buffer.h"
#include "record/fields.h"

/* A comma goes before anything but the first member or element, and but a member's value. */
static inline void json_text_separate(struct buffer *out)
{
    char last = out->size ? out->data[out->size - 1] : '\n';
    if (last != '{' && last != '[' && last != ':' && last != '\n')
        buffer_append(out, ",", 1);
}

/* Text that is JSON already: a whole value, or the start of one, such as "{" or "\"frames\":[". Close a list
 * or an object with buffer_append_text. */
static inline void json_text_raw(struct buffer *out, const char *json)
{
    json_text_separate(out);
    buffer_append_text(out, json);
}

/* null for NULL. It is written in ASCII, so that no C1 control or direction override reaches a terminal. */
void json_text_string(struct buffer *out, const char *text);
/* The same in UTF-8, which is shorter. */
void json_text_stored_string(struct buffer *out, const char *text);
/* A member's key and its colon. */
void json_text_key(struct buffer *out, const char *key);
void json_text_integer(struct buffer *out, int64_t value);
/* As a record spells a field of that type. */
void json_text_number(struct buffer *out, enum field_type type, struct maybe number);

/* The members that a table describes, with null for the unknown ones. */
void json_text_members(struct buffer *out, const struct field *table, const void *owner);
/* An object of the known ones alone, in UTF-8. */
void json_text_stored_object(struct buffer *out, const struct field *table, const void *owner);
