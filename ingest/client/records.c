#include "ingest/client/records.h"

#include "base/encoding.h"
#include "base/text.h"
#include "net/url.h"

#include <inttypes.h>

/* In base64 this leaves room for the record in an item of 16 MiB. */
#define LARGEST_SPECIMEN (10 * MIB)

json_t *finding_to_item(const struct finding *finding)
{
    json_t *item = record_to_json(finding->record);
    struct block specimen = finding->specimen;
    if (specimen.size && specimen.size <= LARGEST_SPECIMEN) {
        GUARD(arena_release) struct arena arena = {0};
        json_object_set_new(item, "specimen",
                            json_string_nocheck(base64_from_bytes(&arena, specimen.bytes, specimen.size)));
    }
    return item;
}

json_t *result_to_item(const struct result *result, uint64_t stamp)
{
    GUARD(arena_release) struct arena arena = {0};
    json_t *crashes = json_array(), *failures = json_array();
    FOR_EACH (finding, &result->findings)
        json_array_append_new(crashes, finding_to_item(finding));
    FOR_EACH (failure, &result->failures)
        json_array_append_new(
            failures,
            json_pack("{ss ss sb}", "source", utf8_copy(&arena, failure->source, RECORD_MOST_TEXT), "reason",
                      utf8_copy(&arena, failure->reason, RECORD_MOST_TEXT), "transient", failure->transient));
    return json_pack("{ss ss* so so}", "input", utf8_copy(&arena, result->input->source, RECORD_MOST_TEXT),
                     "stamp", stamp ? arena_format(&arena, "%016" PRIx64, stamp) : NULL, "crashes", crashes,
                     "failures", failures);
}

json_t *client_send_records(struct client *client, const json_t *items, const struct records_query *query,
                            struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *path = arena_format(&arena, "/api/v1/records?records=%d", query->with_records);
    FOR_EACH (label, &query->baseline)
        path = arena_format(&arena, "%s&baseline=%s", path, url_encode(&arena, *label, ""));
    GUARD(json_decref)
    json_t *answer = client_call(client, &(struct client_request){.path = path, .json = items}, error);
    if (!answer || !records_answer_check(client, answer, error))
        return NULL;
    const char *refusal = records_answer_refusal(answer);
    if (refusal)
        return error_set(error, "%s: the server refused a crash: %s", client_url(client), refusal), NULL;
    return TAKE(answer);
}

bool records_answer_check(const struct client *client, const json_t *answer, struct error *error)
{
    return json_is_array(json_object_get(answer, "crashes")) ||
           failure(error, "%s: the answer lists no crashes; is this an epicore server?", client_url(client));
}

const char *records_answer_refusal(const json_t *answer)
{
    const json_t *refused = json_array_get(json_object_get(answer, "refused"), 0);
    return refused ? json_member_text(refused, "reason") ?: "it gave no reason" : NULL;
}

struct client_request samples_request(const struct buffer *lines)
{
    return (struct client_request){.path = "/api/v1/samples",
                                   .content_type = "application/x-ndjson",
                                   .bytes = lines->data,
                                   .size = lines->size};
}
