/* Reading a record from JSON. */
#include "record/json.h"

#include "base/text.h"
#include "base/time.h"

#include <inttypes.h>

enum { LONGEST_ID = 128 };

static bool is_absent(const struct json_node *value)
{
    return node_is(value, NODE_NULL);
}

static bool read_text(const struct json_node *value, struct record *record, const char **text,
                      struct error *error)
{
    if (value->type != NODE_TEXT)
        return failure(error, "must be a string");
    if (value->size > RECORD_MOST_TEXT)
        return failure(error, "is longer than the limit of %d bytes", RECORD_MOST_TEXT);
    *text = arena_copy_span(&record->arena, value->text, value->size);
    return true;
}

static bool read_address(const struct json_node *value, uint64_t *address, struct error *error)
{
    return (value->type == NODE_TEXT && text_to_address(value->text, address)) ||
           failure(error, "must be a hex string such as \"0x18\"");
}

/* Spreadsheets and data frames write 3 as 3.0 or as "3". */
static bool read_integer(const struct json_node *value, int64_t *number)
{
    if (value->type == NODE_TEXT)
        return text_to_integer(value->text, number);
    if (value->type == NODE_REAL && value->real > -0x1p53 && value->real < 0x1p53) {
        *number = (int64_t)value->real;
        return (double)*number == value->real;
    }
    *number = value->integer;
    return value->type == NODE_INTEGER;
}

static bool read_time(const struct json_node *value, int64_t *time, struct error *error)
{
    char digits[32];
    if (value->type == NODE_TEXT)
        return time_parse(value->text, time, error);
    if (value->type != NODE_INTEGER && value->type != NODE_REAL)
        return failure(error, "must be a time such as \"2026-03-01T10:00:00Z\"");
    snprintf(digits, sizeof digits, "%.6f", value->type == NODE_REAL ? value->real : (double)value->integer);
    return time_parse(digits, time, error);
}

static bool read_number(const struct json_node *value, enum field_type type, int64_t *number,
                        struct error *error)
{
    switch (type) {
    case FIELD_ADDRESS:
        return read_address(value, (uint64_t *)number, error);
    case FIELD_FLAG:
        *number = value->integer != 0;
        return value->type == NODE_FLAG || value->type == NODE_INTEGER ||
               failure(error, "must be true or false");
    case FIELD_TIME:
        return read_time(value, number, error);
    default:
        return read_integer(value, number) || failure(error, "must be a whole number");
    }
}

static bool read_field(const struct field *field, const struct json_node *value, struct record *record,
                       void *owner, struct error *error)
{
    if (field->type != FIELD_TEXT) {
        struct maybe *number = field_number(field, owner);
        number->known = read_number(value, field->type, &number->value, error);
        return number->known;
    }
    const char *text;
    if (!read_text(value, record, &text, error))
        return false;
    field_set_text(field, owner, text);
    return true;
}

static const struct field *field_of_member(const struct field *table, const struct json_node *member)
{
    for (; table->name; table++)
        if (*table->name == *member->key && table->json_key_size == member->key_size + strlen("\"\":") &&
            !strcmp(table->name, member->key))
            return table;
    return NULL;
}

bool fields_from_json(const struct field *table, const struct json_node *object, struct record *record,
                      void *owner, struct error *error)
{
    if (object->type != NODE_OBJECT)
        return failure(error, "must be an object");
    FOR_EACH_NODE (member, object) {
        const struct field *field = is_absent(member) ? NULL : field_of_member(table, member);
        if (field && !read_field(field, member, record, owner, error))
            return failure_within(error, "%s", field->name);
    }
    return true;
}

/* Each reads one element of a list, or one member of an object. */
typedef bool item_reader(struct record *record, const struct json_node *value, struct error *error);

static bool read_frame(struct record *record, const struct json_node *value, struct error *error)
{
    return fields_from_json(FRAME_FIELDS, value, record, vector_add(&record->frames), error);
}

static bool read_module(struct record *record, const struct json_node *value, struct error *error)
{
    return fields_from_json(MODULE_FIELDS, value, record, vector_add(&record->modules), error);
}

static bool read_red_zone_word(struct record *record, const struct json_node *value, struct error *error)
{
    return fields_from_json(RED_ZONE_FIELDS, value, record, vector_add(&record->red_zone), error);
}

static bool read_problem(struct record *record, const struct json_node *value, struct error *error)
{
    return read_text(value, record, vector_add(&record->problems), error);
}

static bool read_register(struct record *record, const struct json_node *value, struct error *error)
{
    struct named_word *word = vector_add(&record->registers);
    word->name = record_text(record, value->key);
    return read_address(value, &word->value, error);
}

static bool read_label(struct record *record, const struct json_node *value, struct error *error)
{
    const char *text;
    if (value->type == NODE_FLAG) {
        text = value->integer ? "true" : "false";
    } else if (value->type == NODE_INTEGER) {
        text = arena_format(&record->arena, "%" PRId64, value->integer);
    } else if (value->type == NODE_REAL) {
        GUARD(json_decref) json_t *real = json_real(value->real);
        GUARD(free) char *spelled = json_dumps(real, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        text = arena_copy(&record->arena, spelled);
    } else if (!read_text(value, record, &text, error)) {
        return false;
    }
    record_set_label(record, value->key, text);
    return true;
}

static bool read_collection(const struct json_node *object, const char *name, enum node_type type,
                            item_reader *read, struct record *record, struct error *error)
{
    const struct json_node *items = node_member(object, name);
    size_t index = 0;
    if (is_absent(items))
        return true;
    if (items->type != type)
        return failure(error, "%s: must be %s", name, type == NODE_LIST ? "a list" : "an object");
    if (items->size > RECORD_MOST_ITEMS)
        return failure(error, "%s: has more than the limit of %d entries", name, RECORD_MOST_ITEMS);
    FOR_EACH_NODE (item, items) {
        if (type == NODE_LIST && !read(record, item, error))
            return failure_within(error, "%s[%zu]", name, index);
        if (type == NODE_OBJECT && !is_absent(item) && !read(record, item, error))
            return failure_within(error, "%s.%s", name, item->key);
        index++;
    }
    return true;
}

static struct thread_group *last_group(struct record *record)
{
    return &record->threads.items[record->threads.count - 1];
}

static bool read_tid(struct record *record, const struct json_node *value, struct error *error)
{
    return read_number(value, FIELD_INTEGER, vector_add(&last_group(record)->tids), error);
}

static bool read_thread_frame(struct record *record, const struct json_node *value, struct error *error)
{
    return fields_from_json(FRAME_FIELDS, value, record, vector_add(&last_group(record)->frames), error);
}

static bool read_thread_group(struct record *record, const struct json_node *value, struct error *error)
{
    struct thread_group *group = vector_add(&record->threads);
    if (!fields_from_json(THREAD_FIELDS, value, record, group, error) ||
        !read_collection(value, "tids", NODE_LIST, read_tid, record, error))
        return false;
    if (!group->tids.count)
        return failure(error, "tids: must name at least one thread");
    if (group->count.value < (int64_t)group->tids.count)
        group->count = known((int64_t)group->tids.count);
    return read_collection(value, "frames", NODE_LIST, read_thread_frame, record, error);
}

static bool read_record(const struct json_node *object, struct record *record, struct error *error)
{
    const struct json_node *format = node_member(object, "format"),
                           *features = node_member(object, "features");
    if (!node_is(object, NODE_OBJECT))
        return failure(error, "a record must be a JSON object");
    int64_t version;
    if (!is_absent(format) && (!read_integer(format, &version) || version != RECORD_FORMAT))
        return failure(error, "format: this epicore reads format %d only", RECORD_FORMAT);
    if (!is_absent(features) && !fields_from_json(FEATURE_FIELDS, features, record, &record->features, error))
        return failure_within(error, "features");
    return fields_from_json(RECORD_FIELDS, object, record, record, error) &&
           read_collection(object, "labels", NODE_OBJECT, read_label, record, error) &&
           read_collection(object, "registers", NODE_OBJECT, read_register, record, error) &&
           read_collection(object, "frames", NODE_LIST, read_frame, record, error) &&
           read_collection(object, "threads", NODE_LIST, read_thread_group, record, error) &&
           read_collection(object, "modules", NODE_LIST, read_module, record, error) &&
           read_collection(object, "red_zone", NODE_LIST, read_red_zone_word, record, error) &&
           read_collection(object, "problems", NODE_LIST, read_problem, record, error);
}

struct record *record_from_json(const struct json_node *object, struct error *error)
{
    GUARD(record_free) struct record *record = record_new();
    if (!read_record(object, record, error))
        return NULL;
    record->label = record->signature = record->symbol = NULL;
    return TAKE(record);
}

struct record *record_to_store_from_json(const struct json_node *object, struct error *error)
{
    GUARD(record_free) struct record *record = record_from_json(object, error);
    if (record && (!record->id || !*record->id || strlen(record->id) > LONGEST_ID)) {
        error_set(error, "id: a record needs one, of at most %d characters", LONGEST_ID);
        return NULL;
    }
    return TAKE(record);
}

struct json_node *json_tree_of(struct arena *arena, const json_t *value)
{
    GUARD(free) char *text = json_dumps(value, JSON_COMPACT);
    return text ? json_tree_parse(arena, text, strlen(text), NULL) : NULL;
}
