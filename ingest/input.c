#include "ingest/input.h"

struct input *input_new(const char *source)
{
    struct input *input = NEW(struct input);
    input->source = arena_copy(&input->arena, source);
    return input;
}

void input_add_piece(struct input *input, uint64_t offset, const void *bytes, size_t size)
{
    const uint8_t *copy = (const uint8_t *)arena_copy_span(&input->bytes, bytes, size);
    *vector_add(&input->pieces) = (struct piece){offset, {copy, size}};
}

void input_drop_bytes(struct input *input)
{
    vector_release(&input->pieces);
    arena_release(&input->bytes);
}

void input_free(struct input *input)
{
    if (!input)
        return;
    facts_release(&input->facts);
    vector_release(&input->companions);
    input_drop_bytes(input);
    arena_release(&input->arena);
    free(input);
}

struct result *result_new(struct input *input)
{
    struct result *result = NEW(struct result);
    result->input = input;
    return result;
}

void result_add_failure(struct result *result, const char *source, const char *reason, bool transient)
{
    *vector_add(&result->failures) =
        (struct failure){arena_copy(&result->arena, source), arena_copy(&result->arena, reason), transient};
}

void result_clear(struct result *result)
{
    FOR_EACH (finding, &result->findings)
        record_free(finding->record);
    vector_release(&result->findings);
    vector_release(&result->failures);
    arena_release(&result->arena);
}

void result_free(struct result *result)
{
    if (!result)
        return;
    result_clear(result);
    input_free(result->input);
    free(result);
}
