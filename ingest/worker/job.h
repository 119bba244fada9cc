/* One input, from its first bytes to the message that ends the job. */
#pragma once

#include "ingest/worker/worker.h"

void job_run(struct worker *worker, struct input *input);
