/* Compressors, archives and apport reports, within one another. */
#include "ingest/containers/unpack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(stream_free) struct stream *input = stream_from_memory(data, size);
    unpack(input, &(struct facts){0}, &(struct visitor){read_some, note_damage, count_block, &(uint64_t){0}});
    return 0;
}
