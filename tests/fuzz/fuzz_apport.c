/* apport's fields and its lines of base64, which arrive in blocks that end anywhere. */
#include "ingest/containers/apport.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct dribble {
    struct stream stream;
    struct block left;
    size_t step;
};

static struct block produce(struct stream *stream)
{
    struct dribble *dribble = (struct dribble *)stream;
    struct block block = {dribble->left.bytes, MIN(dribble->left.size, dribble->step)};
    dribble->left = (struct block){block.bytes + block.size, dribble->left.size - block.size};
    return block.size ? block : stream_end(stream, STREAM_ENDED);
}

static void decode(const char *report, size_t step)
{
    struct dribble input = {{produce}, {(const uint8_t *)report, strlen(report)}, step};
    GUARD(facts_release) struct facts facts = {0};
    GUARD(buffer_release) struct buffer core = {.limit = MIB};
    GUARD(stream_free) struct stream *stream = apport_core(&input.stream, &facts);
    if (stream_collect(stream, &core) && core.size > strlen(report))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(free)
    char *in_core = must_format("CoreDump: base64\n %.*s", (int)size, size ? (const char *)data : "");
    decode(in_core, 1 + size % 7);
    decode(strchr(in_core, '\n') + 2, SIZE_MAX);
    return 0;
}
