/* An input that can only be read forwards: a compressed core, a report, or an archive of cores, binaries and
 * companions in any order. One pass is the rule; another is made for a core whose analysis reaches back. */
#pragma once

#include "ingest/child/child.h"

/* Reports each core in it. `fd` is as for source_stream. */
void packed_read(struct child *child, const struct input *input, int fd);
