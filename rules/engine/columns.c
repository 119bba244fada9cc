#include "rules/engine/columns.h"

#include "base/text.h"
#include "base/time.h"
#include "record/json.h"
#include "rules/engine/assertion.h"

/* Lists are spelled "|first|second|", so that a GLOB can match a whole item. */
static void add_item(struct buffer *text, size_t start, const char *item)
{
    if (text->size - start > LONGEST_COLUMN / 2)
        return;
    buffer_append_text(text, "|");
    buffer_append_text(text, item ? item : "");
}

static void spell_stack(const struct record *record, struct buffer *text)
{
    size_t start = text->size;
    FOR_EACH (frame, &record->frames)
        add_item(text, start, frame->function);
    buffer_append_text(text, "|");
}

static void spell_stack_modules(const struct record *record, struct buffer *text)
{
    size_t start = text->size;
    FOR_EACH (frame, &record->frames)
        add_item(text, start, frame->module);
    buffer_append_text(text, "|");
}

static void spell_module_names(const struct record *record, struct buffer *text)
{
    size_t start = text->size;
    FOR_EACH (module, &record->modules)
        add_item(text, start, module->name);
    buffer_append_text(text, "|");
}

/* The role of the first frame that is neither the runtime's nor on the skip list. */
static void spell_died_in(const struct record *record, struct buffer *text)
{
    enum frame_role role = CODE_RUNTIME;
    for (size_t i = 0; i < record->frames.count && (role == CODE_RUNTIME || role == CODE_SKIPPED); i++)
        role = record->frames.items[i].role;
    buffer_append_text(text, FRAME_ROLE_NAMES[role && role != CODE_SKIPPED ? role : CODE_RUNTIME]);
}

static void spell_assertion(const struct record *record, struct buffer *text)
{
    GUARD(arena_release) struct arena arena = {0};
    buffer_append_text(text, assertion_in(&arena, record->message).condition ?: "");
}

static void spell_labels(const struct record *record, struct buffer *text)
{
    GUARD(json_decref) json_t *object = json_object();
    FOR_EACH (label, &record->labels)
        json_object_set_new(object, label->key, json_string(label->value));
    GUARD(free) char *spelled = json_dumps(object, JSON_COMPACT);
    buffer_append_text(text, spelled && strlen(spelled) < LONGEST_COLUMN ? spelled : "{}");
}

void columns_list(column_list *columns)
{
    for (const struct field *field = RECORD_FIELDS; field->name; field++)
        if (strcmp(field->name, "label") && strcmp(field->name, "signature"))
            *vector_add(columns) = (struct rule_column){field->name, field};
    for (const struct field *field = FEATURE_FIELDS; field->name; field++)
        *vector_add(columns) = (struct rule_column){field->name, field, offsetof(struct record, features)};
    *vector_add(columns) = (struct rule_column){"stack", .spell = spell_stack};
    *vector_add(columns) = (struct rule_column){"stack_modules", .spell = spell_stack_modules};
    *vector_add(columns) = (struct rule_column){"module_names", .spell = spell_module_names};
    *vector_add(columns) = (struct rule_column){"died_in", .spell = spell_died_in};
    *vector_add(columns) = (struct rule_column){"assertion", .spell = spell_assertion};
    *vector_add(columns) = (struct rule_column){"labels", .spell = spell_labels};
}

/* A value is a byte that holds its SQLite type, and then eight bytes, or text and its NUL, or nothing. */
static void write_type(struct buffer *values, uint8_t type)
{
    buffer_append(values, &type, 1);
}

static void write_text(struct buffer *values, const char *text)
{
    write_type(values, text ? SQLITE_TEXT : SQLITE_NULL);
    if (text)
        buffer_append(values, text, strlen(text) + 1);
}

static void write_number(struct buffer *values, enum field_type type, struct maybe number)
{
    char text[TIME_TEXT_SIZE];
    if (!number.known) {
        write_type(values, SQLITE_NULL);
    } else if (type == FIELD_TIME) {
        write_text(values, time_to_text(number.value, text));
    } else if (type == FIELD_ADDRESS) {
        write_text(values, address_to_text((uint64_t)number.value, text));
    } else {
        write_type(values, SQLITE_INTEGER);
        buffer_append(values, &number.value, sizeof number.value);
    }
}

void column_write(const struct rule_column *column, const struct record *record, struct buffer *values)
{
    const void *owner = (const char *)record + column->owner;
    if (column->spell) {
        write_type(values, SQLITE_TEXT);
        column->spell(record, values);
        buffer_append(values, "", 1);
    } else if (column->field->type == FIELD_TEXT) {
        write_text(values, field_text(column->field, owner));
    } else {
        write_number(values, column->field->type, *field_number(column->field, owner));
    }
}

void column_bind(struct cursor *values, sqlite3_stmt *statement, int parameter)
{
    uint64_t type = cursor_integer(values, 1);
    if (type == SQLITE_INTEGER)
        sqlite3_bind_int64(statement, parameter, (int64_t)cursor_integer(values, sizeof(int64_t)));
    else
        sqlite3_bind_text(statement, parameter, type == SQLITE_TEXT ? cursor_text(values) : NULL, -1,
                          SQLITE_STATIC);
}
