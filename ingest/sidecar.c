#include "ingest/sidecar.h"

#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "ingest/containers/decompress.h"
#include "record/facts/companions.h"

#define SAMPLE_KEY "\"sample\""

bool companion_text(const struct companion *companion, struct buffer *text, struct error *error)
{
    GUARD(buffer_release) struct buffer file = {.limit = COMPANION_MOST_BYTES};
    struct block stored = companion->text;
    if (!stored.bytes && companion->location) {
        if (!file_read(companion->location, &file, error))
            return false;
        stored = (struct block){(const uint8_t *)buffer_text(&file), file.size};
    }
    if (stored.size && stored.size <= COMPANION_MOST_BYTES && form_of(stored) == FORM_GZIP) {
        GUARD(stream_free) struct stream *packed = stream_from_memory(stored.bytes, stored.size);
        GUARD(stream_free) struct stream *plain = decompress(packed, FORM_GZIP);
        if (!stream_collect(plain, text) && !text->overflowed)
            return failure(error, "%s", plain->error.message);
    } else if (stored.bytes) {
        buffer_append(text, stored.bytes, stored.size);
    }
    return !text->overflowed || failure(error, "larger than the limit of 1 MiB");
}

static json_t *value_of(const struct fact *fact)
{
    char time[TIME_TEXT_SIZE];
    return !strcmp(fact->key, "time")  ? json_string(time_to_text(fact->number, time))
           : !strcmp(fact->key, "cpu") ? json_integer(fact->number)
                                       : json_string(fact->value);
}

void sidecar_write(const struct facts *facts, const struct sample *sample, struct buffer *out)
{
    GUARD(json_decref) json_t *fields = json_object();
    json_t *labels = json_object();
    FOR_EACH (fact, &facts->list)
        json_object_set_new(fact_is_field(fact->key) ? fields : labels, fact->key, value_of(fact));
    json_object_set_new(fields, "labels", labels);
    GUARD(free) char *members = json_dumps(fields, JSON_COMPACT | JSON_EMBED);
    /* The facts matter more: a sample that would make the file too large to be read is left out. */
    GUARD(buffer_release) struct buffer line = {.limit = COMPANION_MOST_BYTES * 3 / 4};
    buffer_printf(out, "{%s,\n" SAMPLE_KEY ":%s}\n", members,
                  sample && sample_write(sample, &line) ? line.data : "null");
}

static void read_sample(const char *text, size_t size, struct arena *arena, sample_list *samples)
{
    if (!size || !memmem(text, size, SAMPLE_KEY, strlen(SAMPLE_KEY)))
        return;
    const char *start = text_skip_bom(text);
    GUARD(json_decref)
    json_t *sidecar = json_loadb(start, size - (start - text), JSON_DECODE_INT_AS_REAL, NULL);
    struct sample sample;
    struct error ignored; /* the key may be somebody else's */
    if (sample_from_json(json_object_get(sidecar, "sample"), NULL, arena, &sample, &ignored))
        *vector_add(samples) = sample;
}

void sidecar_read_samples(const struct input *input, struct arena *arena, sample_list *samples)
{
    FOR_EACH (companion, &input->companions) {
        GUARD(buffer_release) struct buffer text = {.limit = COMPANION_MOST_BYTES};
        bool is_at_hand = companion->text.bytes || !input->service;
        if (text_ends_with(companion->source, ".json") && is_at_hand &&
            companion_text(companion, &text, NULL))
            read_sample(text.data, text.size, arena, samples);
    }
}

void sidecar_append_samples(const struct input *input, struct buffer *lines)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(sample_list_release) sample_list samples = {0};
    sidecar_read_samples(input, &arena, &samples);
    FOR_EACH (sample, &samples) {
        size_t before = lines->size;
        if (!sample_write(sample, lines))
            buffer_truncate(lines, before);
    }
}

bool sidecar_store_samples(struct store *store, const struct input *input, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(sample_list_release) sample_list samples = {0};
    sidecar_read_samples(input, &arena, &samples);
    return !samples.count || samples_put(store, samples.items, samples.count, NULL, error);
}
