/* zstd, gzip and lz4 use their own libraries: libarchive checks no gzip checksum, refuses zstd's long
 * windows, is a quarter slower on lz4, and drops the last good bytes of a stream that was cut. */
#include "ingest/containers/decompress.h"

#include "ingest/containers/archive.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <stdatomic.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { OUTPUT_BYTES = 128 << 10, ZSTD_MOST_WINDOW_LOG = 31, ZLIB_ANY_HEADER = 15 + 32, LZ4_LEGACY_MARK = 2 };
#define LARGEST_SPARE_CONTEXT (4 * MIB)

struct decompressor {
    struct stream stream;
    struct stream *input;
    struct block pending;
    bool between_frames, output_was_full;
    uint8_t *output;
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
    z_stream zlib;
};

/* False once there is nothing more to decode. */
static bool refill(struct decompressor *decoder)
{
    if (decoder->pending.size || (decoder->output_was_full && !decoder->between_frames))
        return true;
    decoder->pending = stream_read(decoder->input);
    return decoder->pending.size > 0;
}

static struct block decoded(struct decompressor *decoder, size_t used, size_t made, bool frame_ended)
{
    if (used)
        decoder->pending = (struct block){decoder->pending.bytes + used, decoder->pending.size - used};
    decoder->between_frames = frame_ended;
    decoder->output_was_full = made == OUTPUT_BYTES;
    return (struct block){decoder->output, made};
}

/* Tape blocks and preallocated files leave zeros after the last frame. */
static bool at_padding(const struct decompressor *decoder)
{
    return decoder->between_frames && !decoder->pending.bytes[0];
}

static struct block produce_zstd(struct stream *stream)
{
    struct decompressor *decoder = (struct decompressor *)stream;
    if (!refill(decoder) || at_padding(decoder))
        return stream_end_with(stream, decoder->input, decoder->between_frames);
    ZSTD_inBuffer in = {decoder->pending.bytes, decoder->pending.size, 0};
    ZSTD_outBuffer out = {decoder->output, OUTPUT_BYTES, 0};
    size_t result = ZSTD_decompressStream(decoder->zstd, &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return stream_fail(stream, "its zstd window does not fit in memory; raise --memory-limit");
    if (ZSTD_isError(result))
        return stream_fail(stream, "damaged zstd data: %s", ZSTD_getErrorName(result));
    return decoded(decoder, in.pos, out.pos, !result);
}

static struct block produce_zlib(struct stream *stream)
{
    struct decompressor *decoder = (struct decompressor *)stream;
    z_stream *zlib = &decoder->zlib;
    if (!refill(decoder) || at_padding(decoder))
        return stream_end_with(stream, decoder->input, decoder->between_frames);
    if (decoder->between_frames)
        inflateReset(zlib);
    size_t offered = MIN(decoder->pending.size, GIB);
    zlib->next_in = decoder->pending.bytes;
    zlib->avail_in = offered;
    zlib->next_out = decoder->output;
    zlib->avail_out = OUTPUT_BYTES;
    int result = inflate(zlib, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
        return stream_fail(stream, "damaged gzip data: %s", zlib->msg ?: zError(result));
    return decoded(decoder, offered - zlib->avail_in, OUTPUT_BYTES - zlib->avail_out, result == Z_STREAM_END);
}

static struct block produce_lz4(struct stream *stream)
{
    struct decompressor *decoder = (struct decompressor *)stream;
    if (!refill(decoder) || at_padding(decoder))
        return stream_end_with(stream, decoder->input, decoder->between_frames);
    size_t used = decoder->pending.size, made = OUTPUT_BYTES;
    size_t result =
        LZ4F_decompress(decoder->lz4, decoder->output, &made, decoder->pending.bytes, &used, NULL);
    if (LZ4F_isError(result))
        return stream_fail(stream, "damaged lz4 data: %s", LZ4F_getErrorName(result));
    return decoded(decoder, used, made, !result);
}

/* Making a context takes a twentieth of the time of a small core, so one is kept for the next stream. */
static ZSTD_DCtx *_Atomic spare_context;

static ZSTD_DCtx *take_context(void)
{
    ZSTD_DCtx *context = atomic_exchange(&spare_context, NULL);
    return context ?: ZSTD_createDCtx();
}

static void give_back_context(ZSTD_DCtx *context)
{
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    if (ZSTD_sizeof_DCtx(context) <= LARGEST_SPARE_CONTEXT)
        context = atomic_exchange(&spare_context, context);
    ZSTD_freeDCtx(context);
}

/* It calls only the library that was used, since a call would load another. */
static void release(struct stream *stream)
{
    struct decompressor *decoder = (struct decompressor *)stream;
    if (decoder->zstd)
        give_back_context(decoder->zstd);
    if (decoder->lz4)
        LZ4F_freeDecompressionContext(decoder->lz4);
    if (decoder->zlib.state)
        inflateEnd(&decoder->zlib);
    free(decoder->output);
}

static bool start(struct decompressor *decoder, enum form form)
{
    decoder->stream.produce = form == FORM_ZSTD  ? produce_zstd
                              : form == FORM_LZ4 ? produce_lz4
                                                 : produce_zlib;
    if (form == FORM_GZIP)
        return inflateInit2(&decoder->zlib, ZLIB_ANY_HEADER) == Z_OK;
    if (form == FORM_LZ4)
        return !LZ4F_isError(LZ4F_createDecompressionContext(&decoder->lz4, LZ4F_VERSION));
    return (decoder->zstd = take_context()) &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax, ZSTD_MOST_WINDOW_LOG));
}

struct stream *decompress(struct stream *input, enum form form)
{
    bool legacy_lz4 = form == FORM_LZ4 && stream_peek(input).bytes[0] == LZ4_LEGACY_MARK;
    if (form == FORM_XZ || form == FORM_BZIP2 || form == FORM_RPM || legacy_lz4)
        return archive_decompress(input, form);
    struct decompressor *decoder = NEW(struct decompressor);
    *decoder = (struct decompressor){
        .stream.release = release, .input = input, .output = must_resize(NULL, OUTPUT_BYTES, 1)};
    if (!start(decoder, form))
        stream_fail(&decoder->stream, "out of memory");
    return &decoder->stream;
}
