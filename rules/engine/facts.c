#include "rules/engine/facts.h"

#include "analyzer/record/json.h"
#include "base/text.h"
#include "base/time.h"

static void add_item(sqlite3_str *text, const char *item)
{
    if (sqlite3_str_length(text) > LONGEST_FACT / 2)
        return;
    sqlite3_str_appendchar(text, 1, '|');
    sqlite3_str_appendall(text, item ? item : "");
}

static void spell_stack(const struct record *record, sqlite3_str *text)
{
    FOR_EACH (frame, &record->frames)
        add_item(text, frame->function);
    sqlite3_str_appendchar(text, 1, '|');
}

static void spell_stack_modules(const struct record *record, sqlite3_str *text)
{
    FOR_EACH (frame, &record->frames)
        add_item(text, frame->module);
    sqlite3_str_appendchar(text, 1, '|');
}

static void spell_module_names(const struct record *record, sqlite3_str *text)
{
    FOR_EACH (module, &record->modules)
        add_item(text, module->name);
    sqlite3_str_appendchar(text, 1, '|');
}

static void spell_labels(const struct record *record, sqlite3_str *text)
{
    GUARD(json_decref) json_t *object = json_object();
    FOR_EACH (label, &record->labels)
        json_object_set_new(object, label->key, json_string(label->value));
    GUARD(free) char *spelled = json_dumps(object, JSON_COMPACT);
    sqlite3_str_appendall(text, spelled && strlen(spelled) < LONGEST_FACT ? spelled : "{}");
}

void facts_list(fact_list *facts)
{
    for (const struct field *field = RECORD_FIELDS; field->name; field++)
        if (strcmp(field->name, "label") && strcmp(field->name, "signature"))
            *vector_add(facts) = (struct fact){field->name, field};
    for (const struct field *field = FEATURE_FIELDS; field->name; field++)
        *vector_add(facts) = (struct fact){field->name, field, offsetof(struct record, features)};
    *vector_add(facts) = (struct fact){"stack", .spell = spell_stack};
    *vector_add(facts) = (struct fact){"stack_modules", .spell = spell_stack_modules};
    *vector_add(facts) = (struct fact){"module_names", .spell = spell_module_names};
    *vector_add(facts) = (struct fact){"labels", .spell = spell_labels};
}

static void bind_number(enum field_type type, struct maybe number, sqlite3_stmt *statement, int parameter)
{
    char text[TIME_TEXT_SIZE];
    if (!number.known)
        sqlite3_bind_null(statement, parameter);
    else if (type == FIELD_INTEGER || type == FIELD_FLAG)
        sqlite3_bind_int64(statement, parameter, number.value);
    else // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant
        sqlite3_bind_text(statement, parameter,
                          type == FIELD_TIME ? time_to_text(number.value, text)
                                             : address_to_text((uint64_t)number.value, text),
                          -1, SQLITE_TRANSIENT);
}

void fact_bind(const struct fact *fact, const struct record *record, sqlite3_stmt *statement, int parameter)
{
    const void *owner = (const char *)record + fact->owner;
    if (fact->spell) {
        sqlite3_str *text = sqlite3_str_new(NULL);
        fact->spell(record, text);
        sqlite3_bind_text(statement, parameter, sqlite3_str_finish(text), -1, sqlite3_free);
    } else if (fact->field->type == FIELD_TEXT) {
        sqlite3_bind_text(statement, parameter, *field_text(fact->field, owner), -1, SQLITE_STATIC);
    } else {
        bind_number(fact->field->type, *field_number(fact->field, owner), statement, parameter);
    }
}
