#include "server/intake/item.h"

#include "base/encoding.h"

enum { LONGEST_ID = 128, STAMP_DIGITS = 16 };

static bool is_absent(const json_t *value)
{
    return !value || json_is_null(value);
}

static bool parse_specimen(const json_t *text, struct arena *arena, struct block *specimen,
                           struct error *error)
{
    if (is_absent(text))
        return true;
    specimen->bytes = json_is_string(text)
                          ? (const uint8_t *)base64_to_bytes(arena, json_string_value(text), &specimen->size)
                          : NULL;
    return (specimen->bytes && form_of(*specimen) == FORM_ZSTD) ||
           failure(error, "specimen: it must be compressed with zstd, in base64");
}

static bool parse_crash(const json_t *object, struct result *result, struct error *error)
{
    struct finding finding = {record_from_json(object, error)};
    if (!finding.record)
        return false;
    struct finding *added = vector_add(&result->findings);
    *added = finding;
    if (!finding.record->id || !*finding.record->id || strlen(finding.record->id) > LONGEST_ID)
        return failure(error, "id: a record needs one, of at most %d characters", LONGEST_ID);
    return parse_specimen(json_object_get(object, "specimen"), &result->arena, &added->specimen, error);
}

bool item_parse_failures(const json_t *list, struct result *result, struct error *error)
{
    if (!is_absent(list) && !json_is_array(list))
        return failure(error, "failures: it must be an array");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_member_text(item, "reason"))
            return failure(error, "failures[%zu]: it needs a reason", i);
        result_add_failure(result, json_member_text(item, "source") ?: result->input->source,
                           json_member_text(item, "reason"),
                           json_is_true(json_object_get(item, "transient")));
    }
    return true;
}

static bool parse_time(const json_t *object, const char *key, struct maybe *time, struct error *error)
{
    time->known = !is_absent(json_object_get(object, key));
    return !time->known || time_parse(json_member_text(object, key) ?: "", &time->value, error) ||
           failure_within(error, "%s", key);
}

static bool parse_stamp(const json_t *value, struct maybe *stamp, struct error *error)
{
    const char *text = json_string_value(value) ?: "";
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    *stamp = (struct maybe){(int64_t)strtoull(text, NULL, 16), !is_absent(value)};
    return !stamp->known || (digits && digits <= STAMP_DIGITS && !text[digits]) ||
           failure(error, "stamp: it must be up to 16 hex digits");
}

static bool parse_input(const json_t *object, struct receipt_parcel *upload, struct error *error)
{
    struct result *result = upload->parcel.result;
    const json_t *crashes = json_object_get(object, "crashes");
    if (!*result->input->source || strlen(result->input->source) > RECORD_MOST_TEXT)
        return failure(error, "input: it must be the name of a source, of at most %d bytes",
                       RECORD_MOST_TEXT);
    if (!is_absent(crashes) && !json_is_array(crashes))
        return failure(error, "crashes: it must be an array");
    for (size_t i = 0; i < json_array_size(crashes); i++)
        if (!parse_crash(json_array_get(crashes, i), result, error))
            return failure_within(error, "crashes[%zu]", i);
    upload->listed_in = arena_copy(&result->arena, json_member_text(object, "listed_in"));
    return parse_stamp(json_object_get(object, "stamp"), &upload->parcel.stamp, error) &&
           parse_time(object, "left_out", &upload->parcel.left_out, error) &&
           parse_time(object, "modified", &upload->modified, error) &&
           item_parse_failures(json_object_get(object, "failures"), result, error);
}

bool item_parse(const char *text, size_t size, struct receipt_parcel *upload, struct error *error)
{
    json_error_t fault;
    GUARD(json_decref) json_t *object = json_loadb(text, size, 0, &fault);
    if (!object)
        return failure(error, "not valid JSON: %s", fault.text);
    upload->parcel.result = result_new(input_new(json_member_text(object, "input") ?: ""));
    if (json_object_get(object, "input") ? parse_input(object, upload, error)
                                         : parse_crash(object, upload->parcel.result, error))
        return true;
    result_free(TAKE(upload->parcel.result));
    return false;
}
