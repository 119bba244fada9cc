/* Decompression of one stream into another. Several compressed streams in a row read as one. */
#pragma once

#include "ingest/containers/form.h"

/* `form` is a compressor's, or FORM_RPM, which gives the payload; FORM_GZIP also reads bare zlib. `input`
 * must outlive the result. */
struct stream *decompress(struct stream *input, enum form form);
