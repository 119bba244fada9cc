/* The sidecar that `capture` writes. Beyond the usual keys it has "sample": the host's counters as the core
 * began to arrive. */
#pragma once

#include "ingest/input.h"
#include "schema/samples/samples.h"

/* Appends a companion's text, from its file or from what was fetched. One that a bucket stores with
 * `Content-Encoding: gzip` is unpacked. `text` has the limit COMPANION_MOST_BYTES. */
MUST_CHECK bool companion_text(const struct companion *companion, struct buffer *text, struct error *error);

/* Appends the sidecar. Of two facts with one key, the later counts. `sample` may be NULL. */
void sidecar_write(const struct facts *facts, const struct sample *sample, struct buffer *out);

/* Adds the sample in each of the input's sidecars that has a sound one. Their text goes into `arena`. */
void sidecar_read_samples(const struct input *input, struct arena *arena, sample_list *samples);
/* Appends them as lines of sample_write, as far as they fit whole. */
void sidecar_append_samples(const struct input *input, struct buffer *lines);
/* Stores them, as samples_put does. */
MUST_CHECK bool sidecar_store_samples(struct store *store, const struct input *input, struct error *error);
