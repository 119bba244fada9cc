#include "server/intake/item.h"

#include "base/encoding.h"

enum { STAMP_DIGITS = 16 };

static bool parse_specimen(const struct json_node *text, struct arena *arena, struct block *specimen,
                           struct error *error)
{
    if (node_is(text, NODE_NULL))
        return true;
    specimen->bytes =
        node_text(text) ? (const uint8_t *)base64_to_bytes(arena, node_text(text), &specimen->size) : NULL;
    return (specimen->bytes && form_of(*specimen) == FORM_ZSTD) ||
           failure(error, "specimen: it must be compressed with zstd, in base64");
}

static bool parse_crash(const struct json_node *object, struct result *result, struct error *error)
{
    struct finding finding = {record_to_store_from_json(object, error)};
    if (!finding.record)
        return false;
    struct finding *added = vector_add(&result->findings);
    *added = finding;
    return parse_specimen(node_member(object, "specimen"), &result->arena, &added->specimen, error);
}

bool item_parse_failures(const struct json_node *object, struct result *result, struct error *error)
{
    const struct json_node *list = node_member(object, "failures");
    if (!node_is(list, NODE_NULL) && !node_is(list, NODE_LIST))
        return failure(error, "failures: it must be an array");
    size_t index = 0;
    FOR_EACH_NODE (item, list) {
        const char *reason = node_text(node_member(item, "reason"));
        const struct json_node *transient = node_member(item, "transient");
        if (!reason)
            return failure(error, "failures[%zu]: it needs a reason", index);
        result_add_failure(result, node_text(node_member(item, "source")) ?: result->input->source, reason,
                           node_is(transient, NODE_FLAG) && transient->integer);
        index++;
    }
    return true;
}

static bool parse_time(const struct json_node *object, const char *key, struct maybe *time,
                       struct error *error)
{
    time->known = !node_is(node_member(object, key), NODE_NULL);
    return !time->known || time_parse(node_text(node_member(object, key)) ?: "", &time->value, error) ||
           failure_within(error, "%s", key);
}

static bool parse_stamp(const struct json_node *value, struct maybe *stamp, struct error *error)
{
    const char *text = node_text(value) ?: "";
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    *stamp = (struct maybe){(int64_t)strtoull(text, NULL, 16), !node_is(value, NODE_NULL)};
    return !stamp->known || (digits && digits <= STAMP_DIGITS && !text[digits]) ||
           failure(error, "stamp: it must be up to 16 hex digits");
}

static bool parse_input(const struct json_node *object, struct receipt_parcel *upload, struct error *error)
{
    struct result *result = upload->parcel.result;
    const struct json_node *crashes = node_member(object, "crashes");
    if (!*result->input->source || strlen(result->input->source) > RECORD_MOST_TEXT)
        return failure(error, "input: it must be the name of a source, of at most %d bytes",
                       RECORD_MOST_TEXT);
    if (!node_is(crashes, NODE_NULL) && !node_is(crashes, NODE_LIST))
        return failure(error, "crashes: it must be an array");
    FOR_EACH_NODE (crash, crashes) {
        size_t index = result->findings.count;
        if (!parse_crash(crash, result, error))
            return failure_within(error, "crashes[%zu]", index);
    }
    upload->listed_in = arena_copy(&result->arena, node_text(node_member(object, "listed_in")));
    return parse_stamp(node_member(object, "stamp"), &upload->parcel.stamp, error) &&
           parse_time(object, "left_out", &upload->parcel.left_out, error) &&
           parse_time(object, "modified", &upload->modified, error) &&
           item_parse_failures(object, result, error);
}

bool item_parse(const char *text, size_t size, struct receipt_parcel *upload, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const struct json_node *object = json_tree_parse(&arena, text, size, error);
    if (!object)
        return false;
    upload->parcel.result = result_new(input_new(node_text(node_member(object, "input")) ?: ""));
    if (node_member(object, "input") ? parse_input(object, upload, error)
                                     : parse_crash(object, upload->parcel.result, error))
        return true;
    result_free(TAKE(upload->parcel.result));
    return false;
}
