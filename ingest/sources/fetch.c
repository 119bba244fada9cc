#include "ingest/sources/fetch.h"

#include "base/text.h"
#include "record/facts/companions.h"

enum { MOST_ROUNDS = 24, FEW_REQUESTS = 3 };
#define MOST_RANGED_BYTES (128 * MIB)
/* A request costs more than a few pages do, so one input may fetch this much that lies between its ranges. */
#define SPARE_BYTES (192 * KIB)
#define GUESSED_COMPANION_BYTES (64 * KIB)

static void ask(struct fetch *fetch, struct request_options options)
{
    options.service = fetch->input->service;
    *vector_add(&fetch->requests) = http_get(fetch->http, &options);
}

void fetch_head(struct fetch *fetch)
{
    struct input *input = fetch->input;
    fetch_release(fetch);
    *fetch =
        (struct fetch){.http = fetch->http, .input = input, .unlisted = fetch->unlisted, .opening = true};
    input_drop_bytes(input);
    input->rounds = 0;
    ask(fetch, (struct request_options){.key = input->location, .size = INPUT_FIRST_BYTES});
    FOR_EACH (companion, &input->companions)
        ask(fetch, (struct request_options){.key = companion->location,
                                            .size = companion->guessed ? GUESSED_COMPANION_BYTES
                                                                       : COMPANION_MOST_BYTES + 1,
                                            .optional = companion->guessed});
}

static uint64_t bytes_in(const range_list *ranges)
{
    uint64_t bytes = 0;
    FOR_EACH (range, ranges)
        bytes += range->size;
    return bytes;
}

/* Closes the smallest gaps first, while that saves requests and the spare bytes last. */
static void join_near(struct fetch *fetch, range_list *ranges)
{
    for (uint64_t gap = IMAGE_PAGE; gap <= SPARE_BYTES && ranges->count > 1; gap *= 2) {
        uint64_t cost = 0;
        for (size_t i = 1; i < ranges->count; i++) {
            uint64_t between =
                ranges->items[i].offset - ranges->items[i - 1].offset - ranges->items[i - 1].size;
            cost += between <= gap ? between : 0;
        }
        if (fetch->spare_used + cost > SPARE_BYTES || (ranges->count <= FEW_REQUESTS && gap > 4 * IMAGE_PAGE))
            return;
        fetch->spare_used += cost;
        ranges_merge(ranges, gap);
    }
}

void fetch_ranges(struct fetch *fetch, range_list *ranges)
{
    struct input *input = fetch->input;
    ranges_merge(ranges, 0);
    join_near(fetch, ranges);
    fetch->bytes += bytes_in(ranges);
    if (++input->rounds > MOST_ROUNDS || fetch->bytes > MOST_RANGED_BYTES) {
        input->forwards_only = true;
        input->pieces.count = 1;
        return;
    }
    FOR_EACH (range, ranges)
        ask(fetch, (struct request_options){.key = input->location,
                                            .offset = range->offset,
                                            .size = range->size,
                                            .pinned = input->version});
}

static void note_fault(struct fetch *fetch, const struct request *request)
{
    if (request->fault && !fetch->fault) {
        fetch->fault = request->fault;
        fetch->error = request->error;
    }
}

static void take_head(struct fetch *fetch, const struct request *request)
{
    struct input *input = fetch->input;
    const struct version *version = &request->version;
    input->version = *version;
    input->forwards_only = request->ignores_ranges || !version->size.known;
    if (version->modified.known && !facts_time(&input->facts).known)
        facts_offer_time(&input->facts, ORIGIN_FILE_TIME, version->modified.value);
    facts_append(&input->facts, &request->metadata);
    if (fetch->unlisted && (*version->etag || version->modified.known))
        input->stamp =
            stamp_text(stamp_text(stamp_number(version->size.value, version->modified.value), version->etag),
                       input->location);
}

/* Some servers answer every path, with a page or with the core itself. */
static bool is_answer_to_a_guess(const struct companion *companion, const struct request *request)
{
    const char *text = text_skip_bom(buffer_text(&request->body));
    text += strspn(text, " \t\r\n");
    if (request->fault || request->body.size >= GUESSED_COMPANION_BYTES)
        return false;
    if (text_ends_with(companion->source, ".json"))
        return *text == '{' || *text == '\xff' || text_starts_with(text, "\x1f\x8b"); /* UTF-16, or gzip */
    return request->body.size < 256 && *text != '<' && *text != '{';
}

static void take_companion(struct fetch *fetch, struct companion *companion, const struct request *request)
{
    struct input *input = fetch->input;
    companion->text = (struct block){0};
    if (request->fault && !companion->guessed && request->fault != FAULT_MISSING && !fetch->fault) {
        note_fault(fetch, request);
        error_prefix(&fetch->error, "%s", path_base_name(companion->source));
    }
    if (request->fault || (companion->guessed && !is_answer_to_a_guess(companion, request)))
        return;
    const char *text = arena_copy_span(&input->arena, request->body.data, request->body.size);
    companion->text = (struct block){(const uint8_t *)text, request->body.size};
    if (fetch->unlisted && input->stamp)
        input->stamp = stamp_bytes(input->stamp, text, request->body.size);
}

static void take_piece(struct fetch *fetch, const struct request *request)
{
    note_fault(fetch, request);
    if (fetch->fault)
        return;
    input_add_piece(fetch->input, request->options.offset, request->body.data, request->body.size);
    if (fetch->opening)
        take_head(fetch, request);
}

bool fetch_finished(struct fetch *fetch)
{
    FOR_EACH (request, &fetch->requests)
        if (!(*request)->done)
            return false;
    for (size_t i = 0; i < fetch->requests.count; i++) {
        if (fetch->opening && i)
            take_companion(fetch, &fetch->input->companions.items[i - 1], fetch->requests.items[i]);
        else
            take_piece(fetch, fetch->requests.items[i]);
    }
    fetch_release(fetch);
    fetch->opening = false;
    return true;
}

bool fetch_stream(struct fetch *fetch, uint64_t offset, struct block *bytes)
{
    const struct input *input = fetch->input;
    struct request *stream = fetch->stream;
    if (!stream || stream->options.offset + stream->received - stream->body.size != offset) {
        request_free(stream);
        stream = fetch->stream = http_get(fetch->http, &(struct request_options){.service = input->service,
                                                                                 .key = input->location,
                                                                                 .offset = offset,
                                                                                 .pinned = input->version,
                                                                                 .drained = true});
    }
    if (stream->done)
        note_fault(fetch, stream);
    *bytes = (struct block){(const uint8_t *)stream->body.data, fetch->fault ? 0 : stream->body.size};
    return bytes->size || stream->done;
}

void fetch_stream_taken(struct fetch *fetch)
{
    request_drain(fetch->stream);
}

void fetch_release(struct fetch *fetch)
{
    FOR_EACH (request, &fetch->requests)
        request_free(*request);
    vector_release(&fetch->requests);
    request_free(TAKE(fetch->stream));
}
