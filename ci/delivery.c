#include "ci/delivery.h"

#include "base/text.h"
#include "base/time.h"
#include "ingest/client/records.h"
#include "ingest/sidecar.h"
#include "ingest/symbols/wants.h"
#include "net/url.h"

#define BATCH_BYTES (8 * MIB)
enum { BATCH_CRASHES = 200 };

struct delivery {
    const struct delivery_options *options;
    struct client *client; /* NULL once the service has failed */
    struct source_listing listing;
    struct binaries binaries;
    struct delivery_tally tally;
    struct map seen;     /* ids: paths may overlap, and a core may lie beside its packed copy */
    struct map nameless; /* builds whose names the user has been told are missing */
    /* The batch. */
    VECTOR(struct record *) records;
    struct buffer items;
    uint64_t bytes;
};

static void fail_on(struct delivery *delivery, const char *source, const char *reason)
{
    GUARD(free) char *message = must_format("%s: %s", source, reason);
    delivery->options->fail(delivery->options->context, message);
}

static void give_up(struct delivery *delivery, const struct error *error)
{
    delivery->client = NULL;
    delivery->options->fail(delivery->options->context, error->message);
}

/* The record already has the names, so a binary that is refused costs only the debugger its symbols. */
static void note_binary(void *context, const struct ci_binary *binary, bool sent, const char *refusal)
{
    struct delivery *delivery = context;
    delivery->tally.binaries += sent;
    delivery->tally.binary_bytes += sent ? (int64_t)binary->size : 0;
    if (refusal) {
        GUARD(free) char *message = must_format("%s was not sent: %s", binary->path, refusal);
        delivery->options->warn(message);
    }
}

/* The service may have symbols and rules that are not here. NULL unless it sent the record back. */
static struct record *record_as_stored(const json_t *crash)
{
    const json_t *object = json_object_get(crash, "record"), *tags = json_object_get(crash, "tags");
    GUARD(arena_release) struct arena arena = {0};
    struct record *record =
        json_member_text(crash, "label") && json_member_text(crash, "signature") && json_is_object(object)
            ? record_from_json(json_tree_of(&arena, object), NULL)
            : NULL;
    if (!record)
        return NULL;
    record->label = record_text(record, json_member_text(crash, "label"));
    record->signature = record_text(record, json_member_text(crash, "signature"));
    record->symbol = record_text(record, json_member_text(object, "symbol"));
    for (size_t i = 0; i < json_array_size(tags); i++)
        if (json_is_string(json_array_get(tags, i)))
            *vector_add(&record->tags) = record_text(record, json_string_value(json_array_get(tags, i)));
    const json_t *roles = json_object_get(crash, "frame_roles"),
                 *chosen = json_object_get(crash, "signature_frames");
    if (json_array_size(roles) != record->frames.count)
        return record;
    for (size_t i = 0; i < record->frames.count; i++) {
        record->frames.items[i].role =
            choice_named(FRAME_ROLE_NAMES, json_string_value(json_array_get(roles, i)));
        record->frames.items[i].in_signature = json_is_true(json_array_get(chosen, i));
    }
    return record;
}

/* Once for each build, of the record as the service has it. */
static void warn_of_missing_names(struct delivery *delivery, const struct record *record)
{
    FOR_EACH (module, &record->modules) {
        if (!module_lacks_names(record, module))
            continue;
        const char *key = module->build_id ?: module->name ?: "";
        struct map_entry *told = map_add(&delivery->nameless, key, strlen(key));
        if (told->value)
            continue;
        told->value = delivery;
        GUARD(free)
        char *message =
            must_format("%s (build id %s) %s, so function names are missing. Where its unstripped binary or "
                        "its debug file is, run: epicore symbols push BUILD_FOLDER --server %s",
                        module->name, module->build_id ?: "unknown",
                        module->symbols == SYMBOLS_MISSING ? "was not found" : "is stripped",
                        client_url(delivery->client));
        delivery->options->warn(message);
    }
}

static void show_answer(struct delivery *delivery, const struct record *record, const json_t *crash)
{
    GUARD(record_free) struct record *stored = record_as_stored(crash);
    struct ci_judgement judgement = {stored ?: record, .cluster_id = json_member_text(crash, "cluster_id"),
                                     .cluster_url = json_member_text(crash, "cluster_url"),
                                     .url = json_member_text(crash, "url")};
    const char *gate =
        text_equal(json_member_text(crash, "id"), record->id) ? json_member_text(crash, "gate") : NULL;
    for (enum novelty novelty = NOVELTY_KNOWN; novelty < NOVELTY_COUNT; novelty++) {
        if (text_equal(gate, novelty_name(novelty))) {
            judgement.judged = true;
            judgement.novelty = novelty;
        }
    }
    if (json_member_text(crash, "former_host")) {
        GUARD(free)
        char *message =
            must_format("%s: this crash had been stored under the host %s, and has moved to %s",
                        record->source, json_member_text(crash, "former_host"), record->host ?: "another");
        delivery->options->warn(message);
    }
    delivery->tally.crashes += judgement.judged;
    if (delivery->client && !judgement.judged)
        fail_on(delivery, record->source, "the server gave no verdict on it");
    delivery->options->show(delivery->options->context, &judgement, record->source);
    if (delivery->client && judgement.judged)
        warn_of_missing_names(delivery, judgement.record);
}

/* The binaries go first, so that the service never judges a crash without them. */
static void send_batch(struct delivery *delivery)
{
    struct error error;
    struct records_query query = {delivery->options->baseline, .with_records = true};
    GUARD(json_decref) json_t *answer = NULL;
    if (delivery->client && delivery->records.count &&
        (!binaries_send(&delivery->binaries, delivery->client, &error) ||
         !(answer = client_send_records(delivery->client, &delivery->items, &query, &error))))
        give_up(delivery, &error);
    for (size_t i = 0; i < delivery->records.count; i++) {
        show_answer(delivery, delivery->records.items[i],
                    json_array_get(json_object_get(answer, "crashes"), i));
        record_free(delivery->records.items[i]);
    }
    buffer_truncate(&delivery->items, 0);
    delivery->records.count = delivery->bytes = 0;
}

static const char *with_parameter(struct arena *arena, const char *path, const char *name, const char *value)
{
    return value ? arena_format(arena, "%s&%s=%s", path, name, url_encode(arena, value, "")) : path;
}

static const char *whole_core_path(struct arena *arena, const struct input *input,
                                   const struct record *record)
{
    const char *path =
        arena_format(arena, "/api/v1/cores?name=%s", url_encode(arena, path_base_name(input->source), ""));
    char time[TIME_TEXT_SIZE];
    path = with_parameter(arena, path, "source", input->source);
    path = with_parameter(arena, path, "modified",
                          record->time.known ? time_to_text(record->time.value, time) : NULL);
    FOR_EACH (label, &record->labels)
        path = with_parameter(arena, path, "label", arena_format(arena, "%s=%s", label->key, label->value));
    return path;
}

/* `record` is one of the input's crashes. */
static void send_whole(struct delivery *delivery, const struct input *input, const struct record *record)
{
    GUARD(arena_release) struct arena arena = {0};
    struct error error;
    if (input->service || !input->location)
        return fail_on(delivery, input->source, "--full sends only local files");
    if (!binaries_send(&delivery->binaries, delivery->client, &error))
        return give_up(delivery, &error);
    struct client_request request = {"PUT", whole_core_path(&arena, input, record), .file = input->location};
    GUARD(json_decref) json_t *answer = client_call(delivery->client, &request, &error);
    if (!answer && client_fault(delivery->client) == FAULT_OTHER)
        fail_on(delivery, input->source, error.message);
    else if (!answer)
        give_up(delivery, &error);
}

/* `capture` leaves the host's counters beside a core. */
static void send_samples(struct delivery *delivery, const struct input *input)
{
    GUARD(buffer_release) struct buffer lines = {.limit = BATCH_BYTES};
    struct error error;
    sidecar_append_samples(input, &lines);
    if (!lines.size)
        return;
    struct client_request request = samples_request(&lines);
    GUARD(json_decref) json_t *answer = client_call(delivery->client, &request, &error);
    if (!answer && client_fault(delivery->client) == FAULT_OTHER)
        delivery->options->warn(error.message);
    else if (!answer)
        give_up(delivery, &error);
}

/* Whether the crash has joined the batch, which then has its record. */
static bool enlist(struct delivery *delivery, struct finding *finding)
{
    const struct delivery_options *options = delivery->options;
    struct record *record = finding->record;
    const char *command_line = NULL;
    struct error error;
    if (!ruleset_classify(options->ruleset, record, &error))
        return fail_on(delivery, record->source, error.message), false;
    if (options->admit && !options->admit(options->context, record, &command_line))
        return false;
    struct map_entry *seen = map_add(&delivery->seen, record->id, strlen(record->id));
    if (seen->value && !options->admit)
        return false;
    seen->value = record->features.truncated.value ? NULL : delivery;
    const char *excuse = excuse_for(&options->expected, (struct crash_names){record, NULL, command_line});
    if (excuse || is_leak_report(record) || !delivery->client)
        return options->show(options->context, &(struct ci_judgement){record, excuse}, record->source), false;
    binaries_offer_for(&delivery->binaries, finding);
    items_add_finding(&delivery->items, options->no_specimens ? &(struct finding){record} : finding);
    delivery->bytes += finding->specimen.size;
    *vector_add(&delivery->records) = TAKE(finding->record);
    return true;
}

static bool is_batch_full(const struct delivery *delivery)
{
    return delivery->records.count >= BATCH_CRASHES || delivery->bytes >= BATCH_BYTES;
}

static bool take(void *context, struct result *result)
{
    struct delivery *delivery = context;
    size_t taken = 0;
    if (result->findings.count && result->input->folder)
        catalog_add(&delivery->binaries.finder.catalog, result->input->folder);
    FOR_EACH (finding, &result->findings) {
        if (is_batch_full(delivery))
            send_batch(delivery);
        taken += enlist(delivery, finding);
    }
    if (delivery->client && taken)
        send_samples(delivery, result->input);
    /* An archive that holds an expected crash would bring that along. */
    if (delivery->options->full && delivery->client && taken && taken == result->findings.count)
        send_whole(delivery, result->input, delivery->records.items[delivery->records.count - 1]);
    FOR_EACH (failure, &result->failures)
        fail_on(delivery, failure->source, failure->reason);
    return true;
}

static struct input *input_at(void *context, size_t index)
{
    struct delivery *delivery = context;
    return reading_input(delivery->options->reading, &delivery->listing,
                         &delivery->listing.entries.items[index]);
}

static void read_sources(struct delivery *delivery, struct http *http)
{
    struct pipeline_options options = delivery->options->reading->pipeline;
    options.in_order = true;
    options.child.specimens = delivery->client;
    GUARD(pipeline_free) struct pipeline *pipeline = pipeline_new(http, &options);
    struct feed feed = {delivery->listing.entries.count, input_at, take, NULL, delivery};
    if (!reading_run(delivery->options->reading, pipeline, &feed))
        delivery->options->fail(delivery->options->context, "stopped before every core was read");
}

struct delivery_tally deliver(const struct delivery_options *options, const text_list *sources)
{
    const struct reading_options *reading = options->reading;
    const struct analyzer_options *analyzer = &reading->pipeline.child.analyzer;
    GUARD(http_free) struct http *http = http_new(reading->http);
    struct delivery delivery = {
        options, options->client, {http, .spool_limit = reading->spool_limit}, .items = NO_ITEMS};
    delivery.binaries = (struct binaries){{.sysroot = analyzer->sysroot}, note_binary, &delivery};
    FOR_EACH (place, &analyzer->symbols)
        catalog_add(&delivery.binaries.finder.catalog, *place);
    listing_make(&delivery.listing, sources);
    FOR_EACH (failure, &delivery.listing.failures)
        fail_on(&delivery, failure->source, failure->reason);
    if (delivery.listing.entries.count)
        read_sources(&delivery, http);
    send_batch(&delivery);
    vector_release(&delivery.records);
    buffer_release(&delivery.items);
    map_release(&delivery.seen);
    map_release(&delivery.nameless);
    binaries_release(&delivery.binaries);
    listing_release(&delivery.listing);
    return delivery.tally;
}
