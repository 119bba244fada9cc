/* Keeps the pages of a core that the analyzer is likely to want, as the whole of it streams by. */
#pragma once

#include "analyzer/core/image.h"
#include "ingest/containers/stream.h"

struct sieve {
    struct image *image; /* NULL before the first pass */
    uint64_t kept;       /* bytes */
    int passes;
};

/* The first pass reads to the end and keeps a small core whole, and of another what analyzer_plan_stream
 * names. A later one keeps what the image has been asked for in vain, and its surroundings. False if the
 * stream is damaged. */
MUST_CHECK bool sieve_pass(struct sieve *sieve, struct stream *stream, struct error *error);
