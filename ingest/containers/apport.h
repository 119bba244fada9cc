/* Ubuntu's crash reports: `Key: value` lines, with the compressed core in lines of base64. */
#pragma once

#include "ingest/containers/stream.h"
#include "record/facts/facts.h"

/* The still compressed core; empty if the report has none. The fields before the core are added to `facts`
 * by the time its first block is read. Both arguments must outlive the result. */
struct stream *apport_core(struct stream *input, struct facts *facts);
