/* The ledger and the sources' health, for listings that are made elsewhere. */
#include "epidemiology/words.h"
#include "server/api/routes.h"
#include "server/intake/item.h"
#include "server/work/writer.h"
#include "triage/sources.h"

#include <inttypes.h>

static json_t *maybe_time_json(struct maybe time)
{
    return time.known ? time_json(time.value) : json_null();
}

static json_t *entry_json(const struct ledger_entry *entry)
{
    if (!entry->present)
        return json_null();
    return json_pack("{so so so sb sI}", "stamp", json_sprintf("%016" PRIx64, entry->stamp), "left_out",
                     maybe_time_json(entry->left_out), "failed_at", maybe_time_json(entry->failed_at),
                     "transient", entry->transient, "attempts", (json_int_t)entry->attempts);
}

static json_t *find_each(struct store *store, const text_list *sources, struct error *error)
{
    GUARD(json_decref) json_t *inputs = json_array();
    if (!store_begin_read(store, error))
        return NULL;
    FOR_EACH (source, sources) {
        struct ledger_entry entry;
        if (!ledger_find(store, *source, &entry, error))
            return NULL;
        json_array_append_new(inputs, entry_json(&entry));
    }
    return json_pack("{sO}", "inputs", inputs);
}

void find_inputs(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = exchange_object(exchange);
    GUARD(vector_release) text_list sources = {0};
    struct error error;
    if (body && object_texts(exchange, body, "sources", &sources))
        answer_result(exchange, find_each(exchange->reader, &sources, &error), &error);
}

struct poll_report {
    struct poll poll;
    text_list listed;
    struct result *result; /* holds the failures */
};

static bool note_poll(struct store *store, struct classifier *classifier, void *context, struct error *error)
{
    const struct poll_report *report = context;
    (void)classifier;
    return ledger_note_listing(store, &report->listed, &report->result->failures, error) &&
           (!report->poll.source || source_polled(store, &report->poll, error));
}

static bool read_report(struct exchange *exchange, const json_t *body, struct poll_report *report)
{
    struct poll *poll = &report->poll;
    struct error error;
    const json_t *given = json_object_get(body, "interval");
    double interval = given && !json_is_null(given) && !json_is_number(given) ? -1 : json_number_value(given);
    if (!object_text(exchange, body, "source", &poll->source) ||
        !object_text(exchange, body, "problem", &poll->problem) ||
        (json_object_get(body, "listed") && !object_texts(exchange, body, "listed", &report->listed)))
        return false;
    if (interval < 0 || interval > (double)(366 * DAY) / SECOND)
        return refuse(exchange, MHD_HTTP_BAD_REQUEST, "interval must be seconds, up to a year's");
    report->result = result_new(input_new(poll->source ?: ""));
    GUARD(arena_release) struct arena arena = {0};
    if (!item_parse_failures(json_tree_of(&arena, body), report->result, &error))
        return refuse(exchange, MHD_HTTP_BAD_REQUEST, "%s", error.message);
    if (!json_object_get(body, "problem") && report->result->failures.count)
        poll->problem = report->result->failures.items->reason;
    poll->interval = (int64_t)(interval * SECOND);
    if (poll->source)
        *vector_add(&report->listed) = poll->source;
    return true;
}

void put_poll(struct exchange *exchange)
{
    GUARD(json_decref) json_t *body = exchange_object(exchange);
    struct poll_report report = {0};
    struct error error;
    if (body && read_report(exchange, body, &report))
        answer_result(exchange,
                      writer_run(exchange->server->writer, note_poll, &report, &error) ? json_object() : NULL,
                      &error);
    vector_release(&report.listed);
    result_free(report.result);
}
