#include "server/intake/receipt.h"

#include "epidemiology/words.h"
#include "schema/crashes/clusters.h"
#include "server/api/parts.h"
#include "server/http/access.h"
#include "server/work/writer.h"
#include "triage/gate.h"
#include "triage/sources.h"

enum { MOST_LISTED = 10000, MOST_REFUSALS_LISTED = 100 };

/* What is learnt of a crash while the writer is held. Its JSON is made afterwards. */
struct stored {
    const struct record *record;
    struct put_result put;
    char cluster_id[CLUSTER_ID_SIZE];
    const char *summary, *former_host;
    const char *gate; /* NULL if it is not asked */
    bool is_gated, quota_full;
};

struct storing {
    const struct receipt *receipt;
    struct parcel_target target;
    bool gated; /* the current parcel */
    struct arena arena;
    VECTOR(struct stored) crashes;
};

static bool read_switch(struct exchange *exchange, const char *name, bool *value)
{
    const char *text = parameter(&exchange->query, name) ?: "0";
    *value = !strcmp(text, "1") || !strcmp(text, "true");
    return *value || !strcmp(text, "0") || !strcmp(text, "false") ||
           refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s is 1 or 0", name);
}

bool receipt_open(struct receipt *receipt, struct exchange *exchange)
{
    struct error error;
    *receipt = (struct receipt){exchange, .crashes = json_array(), .failures = json_array(),
                                .refused = json_array()};
    FOR_EACH (each, &exchange->query)
        if (!strcmp(each->key, "baseline"))
            *vector_add(&receipt->baseline) = each->value;
    return read_switch(exchange, "records", &receipt->with_records) &&
           read_switch(exchange, "backfill", &receipt->backfill) &&
           (baseline_check(&receipt->baseline, &error) ||
            refuse(exchange, MHD_HTTP_BAD_REQUEST, "baseline: %s", error.message));
}

static bool note_stored(void *context, const struct stored_finding *found, struct error *error)
{
    struct storing *storing = context;
    struct store *store = storing->target.store;
    struct stored *stored = vector_add(&storing->crashes);
    *stored = (struct stored){found->finding->record, found->put, .is_gated = storing->gated,
                              .quota_full = found->quota_full};
    stored->former_host = arena_copy(&storing->arena, found->former_host);
    if (stored->put.crash) {
        const struct rule *rule =
            ruleset_find(classifier_rules(storing->target.classifier), stored->record->label);
        stored->summary = rule ? arena_copy(&storing->arena, rule->summary) : NULL;
        if (!cluster_id_of(store, stored->put.cluster, stored->cluster_id, error))
            return false;
    }
    return true;
}

/* The gate may read a whole cluster, so it is asked after the commit. */
static bool ask_gate(struct readers *readers, struct storing *storing, struct error *error)
{
    struct store *reader = NULL;
    bool asked = true;
    FOR_EACH (stored, &storing->crashes) {
        enum novelty novelty;
        if (!stored->is_gated)
            continue;
        if (!reader && !(reader = readers_borrow(readers, error)))
            return false;
        asked =
            store_begin_read(reader, error) && gate_judge(reader, stored->put.crash, doubt_of(stored->record),
                                                          &storing->receipt->baseline, &novelty, error);
        if (!asked)
            break;
        stored->gate = novelty_name(novelty);
    }
    readers_return(readers, reader);
    return asked;
}

static bool store_parcels(struct store *store, struct classifier *classifier, void *context,
                          struct error *error)
{
    struct storing *storing = context;
    const struct receipt *receipt = storing->receipt;
    bool specimens = receipt->exchange->server->for_uploads.pipeline.child.specimens;
    storing->target = (struct parcel_target){store, classifier, specimens, note_stored, storing};
    storing->crashes.count = 0;
    FOR_EACH (upload, &receipt->parcels) {
        struct parcel *parcel = &upload->parcel;
        /* No job waits for the verdict on a bulk load. */
        storing->gated = !receipt->backfill && !upload->listed_in;
        parcel->backfill = receipt->backfill;
        if (!parcel->backfill &&
            !source_is_backfill(store, upload->listed_in, upload->modified.value, &parcel->backfill, error))
            return false;
        if (!parcel_store(&storing->target, parcel, error))
            return false;
    }
    return true;
}

static json_t *missing_symbols(const struct record *record)
{
    json_t *list = json_array();
    FOR_EACH (module, &record->modules)
        if (module->symbols == SYMBOLS_MISSING || module->symbols == SYMBOLS_NAMES)
            json_array_append_new(
                list, json_pack("{ss? ss? ss}", "module", module->name, "build_id", module->build_id,
                                "missing", module->symbols == SYMBOLS_NAMES ? "debug info" : "binary"));
    return list;
}

static json_t *crash_json(const struct receipt *receipt, const struct stored *stored)
{
    struct exchange *exchange = receipt->exchange;
    const struct record *record = stored->record;
    const char *cluster = stored->put.crash ? stored->cluster_id : NULL;
    json_t *tags = json_array();
    FOR_EACH (tag, &record->tags)
        json_array_append_new(tags, json_string(*tag));
    return object_of((const struct json_member[]){
        {"id", text_json(record->id)},
        {"source", text_json(record->source)},
        {"outcome", text_json(OUTCOME_NAMES[stored->put.outcome])},
        {"former_host", text_json(stored->former_host)},
        {"program", text_json(record->program)},
        {"signal", text_json(record->signal)},
        {"label", text_json(record->label)},
        {"tags", tags},
        {"summary", text_json(stored->summary)},
        {"signature", text_json(record->signature)},
        {"cluster_id", text_json(cluster)},
        {"new_cluster", json_boolean(stored->put.new_cluster)},
        {"gate", text_json(stored->gate)},
        {"sated", json_boolean(stored->quota_full)},
        {"url", link_json(exchange, PAGE_CRASH, cluster ? record->id : NULL)},
        {"cluster_url", link_json(exchange, PAGE_CLUSTER, cluster)},
        {"missing_symbols", missing_symbols(record)},
        {0},
    });
}

/* Whoever gets a record back has sent it, or may see what is stored. */
static enum disclosure disclosure_of(const struct receipt *receipt)
{
    return receipt->exchange->server->options->website.disclosure;
}

/* Storing merges a record with the stored one, which a token that only uploads must not read by its id. */
static json_t *records_as_sent(const struct receipt *receipt)
{
    json_t *sent = json_array();
    if (access_sees_memory(receipt->exchange))
        return sent;
    FOR_EACH (upload, &receipt->parcels)
        FOR_EACH (finding, &upload->parcel.result->findings) {
            const struct record *record = finding->record;
            json_array_append_new(sent, receipt->with_records
                                            ? record_answer(record, disclosure_of(receipt))
                                            : json_pack("{ss? ss? ss?}", "source", record->source, "program",
                                                        record->program, "signal", record->signal));
        }
    return sent;
}

static void copy_members(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_set(to, *keys, json_object_get(from, *keys));
}

/* What this service's rules made of each frame, so that a job prints the stack as the pages do. */
static void add_frame_roles(json_t *crash, const struct record *record)
{
    json_t *roles = json_array(), *chosen = json_array();
    FOR_EACH (frame, &record->frames) {
        json_array_append_new(roles, text_json(FRAME_ROLE_NAMES[frame->role]));
        json_array_append_new(chosen, json_boolean(frame->in_signature));
    }
    json_object_set_new(crash, "frame_roles", roles);
    json_object_set_new(crash, "signature_frames", chosen);
}

/* `sent` is from records_as_sent, or NULL for a client that may read what is stored. */
static void list_crash(struct receipt *receipt, const struct stored *stored, json_t *sent)
{
    json_t *crash = crash_json(receipt, stored);
    if (sent) {
        copy_members(crash, sent, (const char *const[]){"source", "program", "signal", NULL});
        copy_members(sent, crash, (const char *const[]){"label", "tags", "signature", NULL});
        json_object_set_new(sent, "symbol", text_json(stored->record->symbol));
    }
    if (receipt->with_records) {
        add_frame_roles(crash, stored->record);
        json_object_set_new(crash, "record",
                            json_incref(sent) ?: record_answer(stored->record, disclosure_of(receipt)));
    }
    json_array_append_new(receipt->crashes, crash);
}

static void list_failures(struct receipt *receipt, const struct result *result)
{
    FOR_EACH (failure, &result->failures) {
        receipt->lasting_failure |= !failure->transient;
        if (json_array_size(receipt->failures) < MOST_LISTED)
            json_array_append_new(receipt->failures,
                                  json_pack("{so so sb}", "source", text_json(failure->source), "reason",
                                            text_json(failure->reason), "transient", failure->transient));
    }
}

static void drop_parcels(struct receipt *receipt)
{
    FOR_EACH (upload, &receipt->parcels)
        result_free(upload->parcel.result);
    vector_release(&receipt->parcels);
}

bool receipt_store(struct receipt *receipt)
{
    struct server *server = receipt->exchange->server;
    struct storing storing = {receipt};
    GUARD(json_decref) json_t *sent = records_as_sent(receipt);
    struct error error;
    bool done = !receipt->parcels.count || writer_run(server->writer, store_parcels, &storing, &error);
    done = done && ask_gate(writer_readers(server->writer), &storing, &error);
    for (size_t i = 0; done && i < storing.crashes.count; i++) {
        const struct stored *stored = &storing.crashes.items[i];
        receipt->outcomes[stored->put.outcome]++;
        server->outcomes[stored->put.outcome]++;
        if (stored->former_host)
            server_log(server, "an upload has moved crash %s from the host %s to %s", stored->record->id,
                       stored->former_host, stored->record->host);
        if (json_array_size(receipt->crashes) < MOST_LISTED)
            list_crash(receipt, stored, json_array_get(sent, i));
    }
    FOR_EACH (upload, &receipt->parcels)
        list_failures(receipt, upload->parcel.result);
    drop_parcels(receipt);
    vector_release(&storing.crashes);
    arena_release(&storing.arena);
    return done || answer_fault(receipt->exchange, &error);
}

void receipt_refuse(struct receipt *receipt, size_t line, const char *reason)
{
    if (receipt->refused_count++ < MOST_REFUSALS_LISTED)
        json_array_append_new(receipt->refused,
                              json_pack("{sI so}", "line", (json_int_t)line, "reason", text_json(reason)));
}

bool receipt_read_items(struct receipt *receipt, item_taker *take, void *context)
{
    struct error error;
    GUARD(json_stream_close)
    struct json_stream *stream = json_stream_open(receipt->exchange->spool.path, &error);
    if (!stream)
        return answer_fault(receipt->exchange, &error);
    struct json_item item = {0};
    for (enum json_step step; (step = json_stream_next(stream, &item, &error)) != JSON_END;) {
        if (step == JSON_ITEM && !take(context, &item))
            return false;
        if (step != JSON_ITEM)
            receipt_refuse(receipt, item.line, error.message);
        if (step == JSON_UNREADABLE)
            break;
    }
    return true;
}

json_t *receipt_json(const struct receipt *receipt)
{
    json_t *answer = json_object();
    for (size_t i = 0; i < COUNT_OF(OUTCOME_NAMES); i++)
        json_object_set_new(answer, OUTCOME_NAMES[i], json_integer(receipt->outcomes[i]));
    json_object_set(answer, "crashes", receipt->crashes);
    json_object_set(answer, "failures", receipt->failures);
    return answer;
}

void receipt_answer(const struct receipt *receipt, json_t *answer, bool taken)
{
    const json_t *first = json_array_get(receipt->refused, 0);
    bool useless = first && !taken;
    json_object_set(answer, "refused", receipt->refused);
    json_object_set_new(answer, "refused_count", json_integer(receipt->refused_count));
    if (useless) {
        double line = member_number(first, "line");
        const char *reason = json_member_text(first, "reason");
        json_object_set_new(answer, "error",
                            line ? json_sprintf("line %.0f: %s", line, reason)
                                 : json_sprintf("the body: %s", reason));
    }
    answer_json(receipt->exchange, useless ? MHD_HTTP_UNPROCESSABLE_CONTENT : MHD_HTTP_OK, answer);
}

void receipt_release(struct receipt *receipt)
{
    drop_parcels(receipt);
    vector_release(&receipt->baseline);
    json_decref(receipt->crashes);
    json_decref(receipt->failures);
    json_decref(receipt->refused);
}
