/* An input as a stream, from its start: a local file, or its pieces and then whatever the parent fetches. */
#pragma once

#include "ingest/child/child.h"

/* `fd` is the open file, or negative for an input that has no location. */
struct stream *source_stream(struct child *child, const struct input *input, int fd);
/* How many bytes from its start the pieces hold without a gap. */
uint64_t source_bytes_held(const struct input *input);
