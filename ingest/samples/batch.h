/* Samples on their way into the store. Those of one host and time are joined, since a federation or
 * Prometheus gives them a series at a time. A zeroed batch is empty. */
#pragma once

#include "base/map.h"
#include "schema/samples/sample.h"

struct sample_batch {
    sample_list samples;
    struct arena arena; /* of their text */
    struct map places;  /* a host and a time to its index in `samples` */
    size_t weight;      /* its values, and some more for each sample */
};

/* Checks a sample, and copies it in. */
MUST_CHECK bool sample_batch_add(struct sample_batch *batch, const struct sample *sample,
                                 struct error *error);
bool sample_batch_is_full(const struct sample_batch *batch);
/* Leaves it empty. */
void sample_batch_release(struct sample_batch *batch);
