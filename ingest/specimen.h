/* A specimen (analyzer/analyzer.h) outside the analyzer: it travels and is stored compressed with zstd. */
#pragma once

#include "base/buffer.h"
#include "ingest/containers/stream.h"
#include "record/record.h"

#include <zstd.h>

/* Kept from one specimen to the next. A zeroed one is ready. */
struct specimen_compressor {
    ZSTD_CCtx *context;
    struct buffer out;
};

/* The bytes hold until the next call, and are empty if memory ran out. */
struct block specimen_compress(struct specimen_compressor *compressor, const struct buffer *core);
void specimen_compressor_release(struct specimen_compressor *compressor);

/* Appends the plain core. False if the bytes are damaged, or pass the buffer's limit. */
MUST_CHECK bool specimen_decompress(struct block specimen, struct buffer *core);

/* A record made from a specimen does not know the core that it was cut from; this tells it. */
void record_inherit_copy(struct record *record, const struct record *original);
