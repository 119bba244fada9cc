/* Compressors, archives and apport reports, within one another; and apport's lines in blocks that end
 * anywhere. */
#include "fuzz.h"

#include "ingest/containers/apport.h"
#include "ingest/containers/unpack.h"

const char *__asan_default_options(void);

/* A header may ask for a window of gigabytes. As under a child's memory limit, that allocation fails. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=200";
}

/* A few hundred bytes can unpack to gigabytes, which tests nothing new. */
static bool read_some(void *context, const struct unpacked *file)
{
    uint64_t *bytes = context;
    for (struct block block; *bytes < MIB && (block = stream_read(file->stream)).size; *bytes += block.size)
        *bytes += block.bytes[0] & block.bytes[block.size - 1] & 1;
    return *bytes < MIB;
}

static void note_damage(void *context, const char *member, const char *reason)
{
    *(uint64_t *)context += strlen(member) + strlen(reason);
}

static void count_block(void *context)
{
    ++*(uint64_t *)context;
}

static void as_container(const uint8_t *data, size_t size)
{
    GUARD(stream_free) struct stream *input = stream_from_memory(data, size);
    unpack(input, &(struct facts){0}, &(struct visitor){read_some, note_damage, count_block, &(uint64_t){0}});
}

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

static void as_apport_lines(const uint8_t *data, size_t size)
{
    GUARD(free)
    char *in_core = must_format("CoreDump: base64\n %.*s", (int)size, size ? (const char *)data : "");
    decode(in_core, 1 + size % 7);
    decode(strchr(in_core, '\n') + 2, SIZE_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    as_container(data, size);
    as_apport_lines(data, size);
    return 0;
}
