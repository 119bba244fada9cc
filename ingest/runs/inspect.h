/* The arguments and locals of a stored crash. They are never stored, so they are read from its specimen. */
#pragma once

#include "ingest/runs/reading.h"

/* A new record with variables, from an uncompressed specimen. It has no label, and no facts of time or place.
 */
struct record *inspect_specimen(const struct reading_options *options, const struct buffer *specimen,
                                struct error *error);
