/* One input, from its first bytes to the message that ends the job. */
#pragma once

#include "ingest/child/child.h"

void job_run(struct child *child, struct input *input);
