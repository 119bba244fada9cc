#include "web/redact.h"

#include "epidemiology/words.h"
#include "record/fields.h"

enum { MOST_DIGITS_SHOWN = 4 };

const char *redact_text(struct arena *arena, const char *text)
{
    char *copy = arena_copy(arena, text);
    for (char *at = copy; at && (at = strstr(at, "0x"));) {
        size_t digits = strspn(at += 2, "0123456789abcdefABCDEF");
        if (digits > MOST_DIGITS_SHOWN) {
            memmove(at + strlen("…"), at + digits, strlen(at + digits) + 1);
            memcpy(at, "…", sizeof "…" - 1);
        }
    }
    return copy;
}

static void hide_addresses(json_t *owner, const struct field *fields)
{
    for (const struct field *field = fields; field->name; field++)
        if (field->type == FIELD_ADDRESS &&
            json_string_length(json_object_get(owner, field->name)) > strlen("0x") + MOST_DIGITS_SHOWN)
            json_object_set_new(owner, field->name, json_null());
}

void redact_record(json_t *record)
{
    GUARD(arena_release) struct arena arena = {0};
    json_t *item;
    size_t index;
    json_object_set_new(record, "message", json_null());
    json_object_set_new(record, "instruction", json_null());
    json_object_set_new(record, "registers", json_object());
    json_object_set_new(record, "red_zone", json_array());
    hide_addresses(record, RECORD_FIELDS);
    hide_addresses(json_object_get(record, "features"), FEATURE_FIELDS);
    json_array_foreach (json_object_get(record, "frames"), index, item)
        if (!json_member_text(item, "module"))
            hide_addresses(item, FRAME_FIELDS);
    json_array_foreach (json_object_get(record, "problems"), index, item)
        json_string_set(item, redact_text(&arena, json_string_value(item)));
}
