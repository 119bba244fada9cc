/* A zip writer that can seek fills in a member's size once the member is complete. If it is killed before
 * that, as core-dump-handler is at its timeout, the last member claims to be empty. */
#pragma once

#include "ingest/containers/stream.h"

/* Passes a zip on, with such a member marked as one whose size is unknown. `input` must outlive the result.
 */
struct stream *zip_mark_unfinished(struct stream *input);
