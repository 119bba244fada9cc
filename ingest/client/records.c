#include "ingest/client/records.h"

#include "base/encoding.h"
#include "base/text.h"
#include "net/url.h"
#include "record/json_text.h"

/* In base64 this leaves room for the record in an item of 16 MiB. */
#define LARGEST_SPECIMEN (10 * MIB)

/* Takes off the bracket or the brace that ends the text, so that more can go inside. */
static void reopen(struct buffer *out)
{
    buffer_truncate(out, out->size - 1);
}

static void begin_item(struct buffer *items)
{
    if (items->size)
        reopen(items);
    else
        buffer_append_text(items, "[");
}

static void write_finding(struct buffer *out, const struct finding *finding)
{
    struct block specimen = finding->specimen;
    json_text_separate(out);
    record_write_json(finding->record, out);
    if (!specimen.size || specimen.size > LARGEST_SPECIMEN)
        return;
    GUARD(arena_release) struct arena arena = {0};
    reopen(out);
    json_text_raw(out, "\"specimen\":\"");
    buffer_append_text(out, base64_from_bytes(&arena, specimen.bytes, specimen.size));
    buffer_append_text(out, "\"}");
}

void items_add_finding(struct buffer *items, const struct finding *finding)
{
    begin_item(items);
    write_finding(items, finding);
    buffer_append_text(items, "]");
}

void items_add_result(struct buffer *items, const struct result *result, json_t *details)
{
    GUARD(arena_release) struct arena arena = {0};
    json_t *failures = json_array();
    FOR_EACH (failure, &result->failures)
        json_array_append_new(
            failures,
            json_pack("{ss ss sb}", "source", utf8_copy(&arena, failure->source, RECORD_MOST_TEXT), "reason",
                      utf8_copy(&arena, failure->reason, RECORD_MOST_TEXT), "transient", failure->transient));
    GUARD(json_decref)
    json_t *head = json_pack("{ss so}", "input", utf8_copy(&arena, result->input->source, RECORD_MOST_TEXT),
                             "failures", failures);
    json_object_update(head, details);
    GUARD(free) char *head_text = json_dumps(head, JSON_COMPACT);

    begin_item(items);
    json_text_raw(items, head_text ?: "{}");
    reopen(items);
    json_text_raw(items, "\"crashes\":[");
    FOR_EACH (finding, &result->findings)
        write_finding(items, finding);
    buffer_append_text(items, "]}]");
}

struct client_request items_request(const char *path, const struct buffer *items)
{
    return (struct client_request){
        .path = path, .content_type = "application/json", .bytes = items->data, .size = items->size};
}

json_t *client_send_records(struct client *client, const struct buffer *items,
                            const struct records_query *query, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *path = arena_format(&arena, "/api/v1/records?records=%d", query->with_records);
    FOR_EACH (label, &query->baseline)
        path = arena_format(&arena, "%s&baseline=%s", path, url_encode(&arena, *label, ""));
    struct client_request request = items_request(path, items);
    GUARD(json_decref) json_t *answer = client_call(client, &request, error);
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
