/* The kernel's text, as saved files and --root trees can hold it, and what a crash puts in a span. */
#include "fuzz.h"

#include "base/text.h"
#include "host/capture/dying.h"
#include "host/probe/files.h"
#include "ingest/sidecar.h"
#include "notify/traces/span.h"
#include "schema/samples/kernel.h"

/* Whatever went into a sidecar, its sample reads back. */
static void through_a_sidecar(const struct facts *facts, const struct sample *sample)
{
    GUARD(buffer_release) struct buffer text = {.limit = 16 * MIB};
    GUARD(input_free) struct input *input = input_new("core");
    GUARD(sample_list_release) sample_list samples = {0};
    struct error error;
    sidecar_write(facts, sample, &text);
    *vector_add(&input->companions) =
        (struct companion){"core.json", .text = {(uint8_t *)text.data, text.size}};
    sidecar_read_samples(input, &input->arena, &samples);
    if (sample_check(sample, &error) && samples.count != 1)
        abort();
}

static void into_a_span(const char *text)
{
    GUARD(record_free) struct record *record = record_new();
    GUARD(json_decref) json_t *resource = json_object();
    record->id = record->label = record->traceparent = record_text(record, text);
    record->time = known(1);
    json_t *span = span_of_crash(record, "cluster", resource);
    if (!span)
        abort();
    json_decref(span);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(facts_release) struct facts facts = {0};
    GUARD(sample_release) struct sample sample = {"host", 1};
    struct arena *arena = &facts.arena;
    const char *text = arena_copy_span(arena, data, size);
    if (!sample_add_pressure(&sample, arena, "memory", text, text) && sample.metrics.count)
        abort();
    sample_add_rdma(&sample, arena, text, NULL, text, size);
    facts_offer(&facts, ORIGIN_METADATA, "cpu_model", kernel_field(arena, text, "model name"));
    cgroup_offer_labels(text, &facts);
    through_a_sidecar(&facts, &sample);
    into_a_span(text);
    return 0;
}
