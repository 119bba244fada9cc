/* A sample's chosen crashes, counted by one key. */
#pragma once

#include "epidemiology/snapshot.h"
#include "epidemiology/study/sample.h"

/* Whether any crash could have a value for the key: "id" for the cluster, "label", "symbol", "host", "cpu",
 * "cpu_model", "program", "build_id", "release", or a key of the crashes' or the inventory's labels. */
bool is_slice_key(const struct study_sample *sample, const char *key);

/* Visits the `most` largest, and gives how many there are. Each is {KEY: value, crashes, share, hosts,
 * clusters, labels: {label: crashes}, first_seen, last_seen, hourly_price}. A symbol's also has `split`, a
 * host's `verdict` and a cluster's `signature`. The crashes of an episode share only the cluster, the label,
 * the symbol, the build and the host, so a key of any other name needs a SAMPLE_FOR_COUNTS. The key
 * "symbol" needs a SAMPLE_FOR_SYMBOLS. */
size_t each_slice(struct study_sample *sample, const char *name, size_t most, result_visitor *visit,
                  void *context);
