/* The scalar fields of a record and of its parts, as tables. JSON, the packed form, the rules and the store
 * all walk these, so a new field is one member and one row. Each table ends with a NULL name. */
#pragma once

#include "record/record.h"

enum field_type { FIELD_TEXT, FIELD_INTEGER, FIELD_ADDRESS, FIELD_FLAG, FIELD_TIME };

struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    const char *const *names; /* of a FIELD_TEXT that is a CHOICE */
    const char *json_key;     /* the name in quotes, and a colon */
    size_t json_key_size;
};

extern const struct field RECORD_FIELDS[];   /* of struct record */
extern const struct field FEATURE_FIELDS[];  /* of struct features; no name is also in RECORD_FIELDS */
extern const struct field FRAME_FIELDS[];    /* of struct frame */
extern const struct field MODULE_FIELDS[];   /* of struct record_module */
extern const struct field RED_ZONE_FIELDS[]; /* of struct red_zone_word */
extern const struct field THREAD_FIELDS[];   /* of struct thread_group */
extern const struct field VARIABLE_FIELDS[]; /* of struct frame_variable */

const struct field *field_named(const struct field *table, const char *name);

/* The enum of a field that has names. */
static inline unsigned *field_choice(const struct field *field, const void *owner)
{
    return (unsigned *)((const char *)owner + field->offset);
}

/* Where a text field's pointer is: in a choice, it follows the enum. */
static inline const char **field_text_member(const struct field *field, const void *owner)
{
    struct list_layout {
        CHOICE(origin, any);
    };
    size_t offset = field->offset + (field->names ? offsetof(struct list_layout, any_unknown_word) : 0);
    return (const char **)((const char *)owner + offset);
}

/* The text of a FIELD_TEXT field of `owner`. Setting it makes no copy. */
static inline const char *field_text(const struct field *field, const void *owner)
{
    unsigned value = field->names ? *field_choice(field, owner) : 0;
    return value ? field->names[value] : *field_text_member(field, owner);
}
void field_set_text(const struct field *field, void *owner, const char *text);

/* The member of `owner` that a field of any type but FIELD_TEXT describes. */
static inline struct maybe *field_number(const struct field *field, const void *owner)
{
    return (struct maybe *)((const char *)owner + field->offset);
}
