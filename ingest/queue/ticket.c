#include "ingest/queue/ticket.h"

#include "base/text.h"
#include "net/url.h"
#include "record/facts/pattern.h"

#include <inttypes.h>

enum { MOST_COMPANIONS = 16, MOST_PATTERNS = 256 };

/* A path need not be UTF-8, and JSON must be. */
static json_t *path_to_json(struct arena *arena, const char *path)
{
    return path ? json_string(url_encode(arena, path, "/:{}*=@+, ")) : NULL;
}

static const char *path_from_json(struct arena *arena, const json_t *path)
{
    return json_is_string(path) ? url_decode(arena, json_string_value(path), json_string_length(path)) : NULL;
}

static bool write_json(json_t *taken, struct buffer *out, struct error *error)
{
    GUARD(json_decref) json_t *object = taken;
    GUARD(free) char *text = json_dumps(object, JSON_COMPACT);
    out->limit = TICKET_MOST_BYTES;
    return (text && buffer_append_text(out, text)) ||
           failure(error, "its name and labels take more than the 256 KiB of a message on the queue");
}

bool ticket_write_poll(json_t *poll, struct buffer *out, struct error *error)
{
    return write_json(json_pack("{si sO}", "format", TICKET_FORMAT, "poll", poll), out, error);
}

static bool check_reachable(const struct source_entry *entry, struct error *error)
{
    if ((entry->service && *entry->service->name) || !strcmp(entry->source, entry->location))
        return true;
    return failure(error, entry->service
                              ? "a URL's password or query may be a credential, and none is put on "
                                "the queue; use az:// or s3://, or ingest it without --queue"
                              : "a worker cannot read a pipe; save it as a file, or use 'epicore "
                                "upload'");
}

bool ticket_write(const struct selection *selection, const struct source_listing *listing,
                  const struct source_entry *entry, struct buffer *out, struct error *error)
{
    const struct reading_options *options = selection->options;
    if (!check_reachable(entry, error))
        return false;
    GUARD(input_free) struct input *input = listing_input(listing, entry);
    struct arena *arena = &input->arena;
    json_t *companions = json_array(), *patterns = json_array(), *facts = json_array();
    FOR_EACH (companion, &input->companions)
        if (!companion->guessed)
            json_array_append_new(companions, path_to_json(arena, companion->source));
    FOR_EACH (pattern, &options->path_patterns)
        json_array_append_new(patterns, path_to_json(arena, *pattern));
    FOR_EACH (fact, &options->flags.list)
        json_array_append_new(
            facts, json_pack("[oo]", path_to_json(arena, fact->key), path_to_json(arena, fact->value)));
    // clang-format off
    return write_json(json_pack("{si so so* ss* sb sI sI sI so so so so* sI sI sb sb}",
        "format", TICKET_FORMAT,
        "source", path_to_json(arena, entry->source),
        "folder", path_to_json(arena, entry->folder),
        "listed_in", input->listed_in ? utf8_copy(arena, input->listed_in, RECORD_MOST_TEXT) : NULL,
        "named", entry->named,
        "stamp", (json_int_t)entry->stamp,
        "size", (json_int_t)entry->size,
        "modified", (json_int_t)entry->modified,
        "companions", companions,
        "path_patterns", patterns,
        "facts", facts,
        "since", selection->since.known ? json_integer(selection->since.value) : NULL,
        "began", (json_int_t)selection->began,
        "interval", (json_int_t)selection->interval,
        "again", selection->again,
        "no_specimens", !options->pipeline.child.specimens), out, error);
    // clang-format on
}

static bool read_paths(struct arena *arena, const json_t *array, size_t most, text_list *paths)
{
    for (size_t i = 0; i < MIN(json_array_size(array), most); i++)
        if (!(*vector_add(paths) = path_from_json(arena, json_array_get(array, i))))
            return false;
    return json_array_size(array) <= most;
}

static bool read_run(const json_t *object, struct ticket *ticket, struct error *error)
{
    const json_t *facts = json_object_get(object, "facts"), *since = json_object_get(object, "since");
    for (size_t i = 0; i < json_array_size(facts); i++) {
        GUARD(vector_release) text_list pair = {0};
        if (!read_paths(&ticket->arena, json_array_get(facts, i), 2, &pair) || pair.count != 2)
            return failure(error, "a fact is not a key and a value");
        if (!facts_add(&ticket->flags, ORIGIN_FLAG, pair.items[0], pair.items[1], error))
            return false;
    }
    if (!read_paths(&ticket->arena, json_object_get(object, "path_patterns"), MOST_PATTERNS,
                    &ticket->path_patterns))
        return failure(error, "its path patterns are not up to %d texts", MOST_PATTERNS);
    FOR_EACH (pattern, &ticket->path_patterns)
        if (!pattern_check(*pattern, error))
            return false;
    ticket->since = (struct maybe){json_integer_value(since), json_is_integer(since)};
    ticket->began = json_integer_value(json_object_get(object, "began"));
    ticket->interval = MAX(json_integer_value(json_object_get(object, "interval")), 0);
    ticket->again = json_is_true(json_object_get(object, "again"));
    ticket->no_specimens = json_is_true(json_object_get(object, "no_specimens"));
    return true;
}

/* The length of "s3://bucket/"; 0 for a path or a URL on the web. */
static size_t bucket_length(const char *source)
{
    if (!is_bucket_url(source))
        return 0;
    size_t length = strlen("s3://") + strcspn(source + strlen("s3://"), "/");
    return length + (source[length] == '/');
}

static bool read_entry(const json_t *object, struct ticket *ticket, struct error *error)
{
    const json_t *size = json_object_get(object, "size");
    const char *source = path_from_json(&ticket->arena, json_object_get(object, "source"));
    if (!source || (*source != '/' && !is_url(source)))
        return failure(error, "its source is neither an absolute path nor a URL");
    ticket->entry = (struct source_entry){
        .source = source,
        .folder = path_from_json(&ticket->arena, json_object_get(object, "folder")),
        .named = json_is_true(json_object_get(object, "named")),
        .stamp = json_integer_value(json_object_get(object, "stamp")),
        .size = json_is_integer(size) ? json_integer_value(size) : -1,
        .modified = MAX(MIN(json_integer_value(json_object_get(object, "modified")), UINT32_MAX * SECOND), 0),
    };
    ticket->listed_in = arena_copy(&ticket->arena, json_member_text(object, "listed_in"));
    if (!read_paths(&ticket->arena, json_object_get(object, "companions"), MOST_COMPANIONS,
                    &ticket->companions))
        return failure(error, "its companions are not up to %d paths", MOST_COMPANIONS);
    FOR_EACH (companion, &ticket->companions)
        if (strncmp(*companion, source, bucket_length(source)) != 0)
            return failure(error, "a companion lies in another bucket");
    return true;
}

enum ticket_reading ticket_read(const char *bytes, size_t size, struct ticket *ticket, struct error *error)
{
    *ticket = (struct ticket){0};
    GUARD(json_decref)
    json_t *object = size && size <= TICKET_MOST_BYTES ? json_loadb(bytes, size, 0, NULL) : NULL;
    int64_t format = json_integer_value(json_object_get(object, "format"));
    if (format > TICKET_FORMAT) {
        error_set(error, "it has format %" PRId64 ", from a newer epicore; upgrade the workers", format);
        return TICKET_TOO_NEW;
    }
    json_t *poll = json_object_get(object, "poll");
    ticket->poll = json_is_object(poll) ? json_incref(poll) : NULL;
    bool sound = format != TICKET_FORMAT
                     ? failure(error, "'epicore ingest --queue' did not write it")
                     : ticket->poll || (read_entry(object, ticket, error) && read_run(object, ticket, error));
    return sound ? TICKET_SOUND : TICKET_MALFORMED;
}

void ticket_release(struct ticket *ticket)
{
    json_decref(ticket->poll);
    vector_release(&ticket->companions);
    vector_release(&ticket->path_patterns);
    facts_release(&ticket->flags);
    arena_release(&ticket->arena);
}

struct selection ticket_selection(const struct ticket *ticket, const struct reading_options *options,
                                  struct reading_options *scratch)
{
    *scratch = *options;
    scratch->flags = ticket->flags;
    scratch->path_patterns = ticket->path_patterns;
    return (struct selection){.options = scratch,
                              .since = ticket->since,
                              .interval = ticket->interval,
                              .again = ticket->again,
                              .began = ticket->began};
}

struct input *ticket_input(const struct ticket *ticket, struct http *http, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    struct source_entry entry = ticket->entry;
    size_t bucket = bucket_length(entry.source);
    const char *key;
    /* The bucket is looked up alone, since a key may look like a query. */
    const char *place = bucket ? arena_copy_span(&arena, entry.source, bucket) : entry.source;
    if (*place != '/' && !(entry.service = http_locate(http, &arena, place, &key, error)))
        return NULL;
    entry.location = entry.source + bucket;
    struct reading_options options = {.flags = ticket->flags, .path_patterns = ticket->path_patterns};
    struct input *input = reading_input(&options, &(struct source_listing){0}, &entry);
    FOR_EACH (companion, &ticket->companions) {
        const char *source = arena_copy(&input->arena, *companion);
        *vector_add(&input->companions) = (struct companion){source, source + bucket};
    }
    return input;
}
