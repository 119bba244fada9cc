#include "ingest/specimen.h"

#include "ingest/containers/decompress.h"

enum { LEVEL = 1 };

struct block specimen_compress(struct specimen_compressor *compressor, const struct buffer *core)
{
    size_t room = compressor->out.limit = ZSTD_compressBound(core->size);
    buffer_truncate(&compressor->out, 0);
    uint8_t *out = buffer_extend(&compressor->out, room);
    if (!compressor->context && !(compressor->context = ZSTD_createCCtx()))
        return (struct block){0};
    size_t size = ZSTD_compressCCtx(compressor->context, out, room, core->data, core->size, LEVEL);
    return ZSTD_isError(size) ? (struct block){0} : (struct block){out, size};
}

void specimen_compressor_release(struct specimen_compressor *compressor)
{
    ZSTD_freeCCtx(TAKE(compressor->context));
    buffer_release(&compressor->out);
}

bool specimen_decompress(struct block specimen, struct buffer *core)
{
    GUARD(stream_free) struct stream *packed = stream_from_memory(specimen.bytes, specimen.size);
    GUARD(stream_free) struct stream *plain = decompress(packed, FORM_ZSTD);
    return stream_collect(plain, core) && plain->state == STREAM_ENDED;
}

void record_inherit_copy(struct record *record, const struct record *original)
{
    record->source = record_text(record, original->source);
    record->core_size = original->core_size;
    record->features.truncated = original->features.truncated;
}
