/* Reading a record from JSON. */
#include "record/json.h"

#include "base/text.h"
#include "base/time.h"

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool read_text(const json_t *value, struct record *record, const char **text, struct error *error)
{
    if (!json_is_string(value))
        return failure(error, "must be a string");
    if (json_string_length(value) > RECORD_MOST_TEXT)
        return failure(error, "is longer than the limit of %d bytes", RECORD_MOST_TEXT);
    *text = arena_copy(&record->arena, json_string_value(value));
    return true;
}

static bool read_address(const json_t *value, uint64_t *address, struct error *error)
{
    return (json_is_string(value) && text_to_address(json_string_value(value), address)) ||
           failure(error, "must be a hex string such as \"0x18\"");
}

/* Spreadsheets and data frames write 3 as 3.0 or as "3". */
static bool read_integer(const json_t *value, int64_t *number)
{
    double real = json_real_value(value);
    if (json_is_real(value) && real > -0x1p53 && real < 0x1p53)
        return (double)(*number = (int64_t)real) == real;
    *number = json_integer_value(value);
    return json_is_integer(value) ||
           (json_is_string(value) && text_to_integer(json_string_value(value), number));
}

static bool read_number(const json_t *value, enum field_type type, int64_t *number, struct error *error)
{
    const char *text = json_string_value(value);
    char digits[32];
    switch (type) {
    case FIELD_ADDRESS:
        return read_address(value, (uint64_t *)number, error);
    case FIELD_FLAG:
        *number = json_is_true(value) || json_integer_value(value);
        return json_is_boolean(value) || json_is_integer(value) || failure(error, "must be true or false");
    case FIELD_TIME:
        if (json_is_number(value))
            snprintf(digits, sizeof digits, "%.6f", json_number_value(value));
        return text || json_is_number(value)
                   ? time_parse(text ? text : digits, number, error)
                   : failure(error, "must be a time such as \"2026-03-01T10:00:00Z\"");
    default:
        return read_integer(value, number) || failure(error, "must be a whole number");
    }
}

bool fields_from_json(const struct field *table, const json_t *object, struct record *record, void *owner,
                      struct error *error)
{
    if (!json_is_object(object))
        return failure(error, "must be an object");
    for (; table->name; table++) {
        const json_t *value = json_object_get(object, table->name);
        int64_t number = 0;
        const char *text = NULL;
        if (is_absent(value))
            continue;
        if (table->type == FIELD_TEXT ? !read_text(value, record, &text, error)
                                      : !read_number(value, table->type, &number, error))
            return failure_within(error, "%s", table->name);
        if (table->type == FIELD_TEXT)
            field_set_text(table, owner, text);
        else
            *field_number(table, owner) = known(number);
    }
    return true;
}

/* Each reads one element of a list, or one member (`key`) of an object. */
typedef bool item_reader(struct record *record, const char *key, const json_t *value, struct error *error);

static bool read_frame(struct record *record, UNUSED const char *key, const json_t *value,
                       struct error *error)
{
    return fields_from_json(FRAME_FIELDS, value, record, vector_add(&record->frames), error);
}

static bool read_module(struct record *record, UNUSED const char *key, const json_t *value,
                        struct error *error)
{
    return fields_from_json(MODULE_FIELDS, value, record, vector_add(&record->modules), error);
}

static bool read_red_zone_word(struct record *record, UNUSED const char *key, const json_t *value,
                               struct error *error)
{
    return fields_from_json(RED_ZONE_FIELDS, value, record, vector_add(&record->red_zone), error);
}

static bool read_problem(struct record *record, UNUSED const char *key, const json_t *value,
                         struct error *error)
{
    return read_text(value, record, vector_add(&record->problems), error);
}

static bool read_register(struct record *record, const char *key, const json_t *value, struct error *error)
{
    if (json_is_null(value))
        return true; /* it was hidden */
    struct named_word *word = vector_add(&record->registers);
    word->name = record_text(record, key);
    return read_address(value, &word->value, error);
}

static bool read_label(struct record *record, const char *key, const json_t *value, struct error *error)
{
    bool scalar = json_is_number(value) || json_is_boolean(value);
    GUARD(free) char *spelled = scalar ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) : NULL;
    const char *text = spelled;
    if (!scalar && !read_text(value, record, &text, error))
        return false;
    record_set_label(record, key, text);
    return true;
}

static bool read_collection(const json_t *object, const char *name, json_type type, item_reader *read,
                            struct record *record, struct error *error)
{
    json_t *items = json_object_get(object, name), *item;
    const char *key;
    size_t index;
    if (is_absent(items))
        return true;
    if (json_typeof(items) != type)
        return failure(error, "%s: must be %s", name, type == JSON_ARRAY ? "a list" : "an object");
    if (json_array_size(items) + json_object_size(items) > RECORD_MOST_ITEMS)
        return failure(error, "%s: has more than the limit of %d entries", name, RECORD_MOST_ITEMS);
    json_array_foreach (items, index, item)
        if (!read(record, NULL, item, error))
            return failure_within(error, "%s[%zu]", name, index);
    json_object_foreach (items, key, item)
        if (!is_absent(item) && !read(record, key, item, error))
            return failure_within(error, "%s.%s", name, key);
    return true;
}

static struct thread_group *last_group(struct record *record)
{
    return &record->threads.items[record->threads.count - 1];
}

static bool read_tid(struct record *record, UNUSED const char *key, const json_t *value, struct error *error)
{
    return read_number(value, FIELD_INTEGER, vector_add(&last_group(record)->tids), error);
}

static bool read_thread_frame(struct record *record, UNUSED const char *key, const json_t *value,
                              struct error *error)
{
    return fields_from_json(FRAME_FIELDS, value, record, vector_add(&last_group(record)->frames), error);
}

static bool read_thread_group(struct record *record, UNUSED const char *key, const json_t *value,
                              struct error *error)
{
    struct thread_group *group = vector_add(&record->threads);
    if (!fields_from_json(THREAD_FIELDS, value, record, group, error) ||
        !read_collection(value, "tids", JSON_ARRAY, read_tid, record, error))
        return false;
    if (!group->tids.count)
        return failure(error, "tids: must name at least one thread");
    if (group->count.value < (int64_t)group->tids.count)
        group->count = known((int64_t)group->tids.count);
    return read_collection(value, "frames", JSON_ARRAY, read_thread_frame, record, error);
}

static bool read_record(const json_t *object, struct record *record, struct error *error)
{
    const json_t *format = json_object_get(object, "format"), *features = json_object_get(object, "features");
    if (!json_is_object(object))
        return failure(error, "a record must be a JSON object");
    int64_t version;
    if (!is_absent(format) && (!read_integer(format, &version) || version != RECORD_FORMAT))
        return failure(error, "format: this epicore reads format %d only", RECORD_FORMAT);
    if (!is_absent(features) && !fields_from_json(FEATURE_FIELDS, features, record, &record->features, error))
        return failure_within(error, "features");
    return fields_from_json(RECORD_FIELDS, object, record, record, error) &&
           read_collection(object, "labels", JSON_OBJECT, read_label, record, error) &&
           read_collection(object, "registers", JSON_OBJECT, read_register, record, error) &&
           read_collection(object, "frames", JSON_ARRAY, read_frame, record, error) &&
           read_collection(object, "threads", JSON_ARRAY, read_thread_group, record, error) &&
           read_collection(object, "modules", JSON_ARRAY, read_module, record, error) &&
           read_collection(object, "red_zone", JSON_ARRAY, read_red_zone_word, record, error) &&
           read_collection(object, "problems", JSON_ARRAY, read_problem, record, error);
}

struct record *record_from_json(const json_t *object, struct error *error)
{
    GUARD(record_free) struct record *record = record_new();
    if (!read_record(object, record, error))
        return NULL;
    record->label = record->signature = record->symbol = NULL;
    return TAKE(record);
}
