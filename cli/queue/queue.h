/* The two ends of the work queue: `ingest --queue` and `worker`. In a build without libnats, both only say
 * that they are missing. */
#pragma once

#include "cli/command.h"
#include "ingest/runs/selection.h"

// clang-format off
#define QUEUE_FLAG \
    {"queue", "URL", "only list, and leave the reading to 'epicore worker', through NATS at nats://HOST:PORT"}
// clang-format on

enum exit_status run_enqueue(const struct invocation *call, const struct selection *selection);
enum exit_status run_worker(const struct invocation *call);
