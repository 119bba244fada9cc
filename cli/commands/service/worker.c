#include "cli/flags/reading.h"
#include "cli/flags/server.h"
#include "cli/queue/queue.h"

const struct command worker_command = {
    .name = "worker",
    .summary = "analyze the cores on a queue, and send the results to the service",
    .description =
        "Takes the cores that 'ingest --queue' has listed from a NATS JetStream work queue, analyzes "
        "them, and sends their records and specimens to the service. It keeps no state: run as many "
        "as you like, and stop them at any time. It reads buckets with the credentials in its own "
        "environment, and files at the paths where they were listed.",
    .flags =
        (const struct flag[]){
            {"queue", "URL", "the NATS servers, with commas between them (default: $EPICORE_QUEUE)"},
            SERVER_FLAG,
            {"until-empty", NULL, "exit once the queue is empty, and not only on SIGTERM"},
            {"deliveries", "N", "how often a core is delivered before it is recorded as failed (default: 5)"},
            {"delivery-pause", "DURATION",
             "the pause before a core that could not be fetched is delivered again; it doubles each time "
             "(default: 30s)"},
            {"ack-wait", "DURATION",
             "how long a dead worker's cores wait for another; sets it for the whole queue (at first: 30s)"},
            {"no-specimens", NULL, "send no specimens, which hold stack memory"},
            WORKER_FLAGS,
            {0}},
    .examples =
        "epicore worker --queue nats://nats:4222 --server https://epicore.example:8080 --symbols releases/\n"
        "epicore worker --queue nats://a,nats://b,nats://c --until-empty",
    .run = run_worker,
};
