#include "base/stop.h"
#include "base/system/environment.h"
#include "cli/flags/reading.h"
#include "cli/flags/server.h"
#include "cli/output/progress.h"
#include "cli/reading/tally.h"
#include "ingest/queue/work.h"

/* One that runs for good says what it has done each minute, and nothing of a minute in which nothing
 * happened. */
static enum exit_status report_on(const struct invocation *call, struct work *work, bool until_empty)
{
    for (;;) {
        struct ingest_tally tally = {0};
        struct error error;
        enum work_state state = work_for(work, until_empty ? INT64_MAX : MINUTE, &tally, &error);
        progress_end_round();
        if (tally.added || tally.improved || tally.unchanged || tally.seen || tally.failures ||
            state == WORK_ENDED)
            print_tally(&tally, TALLY_OF_INPUTS, call->json);
        if (state == WORK_FAILED)
            return command_failed(&error);
        if (state == WORK_ENDED)
            return until_empty && (tally.failures || stop_requested()) ? EXIT_FAILED : EXIT_DONE;
    }
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(reading_options_release) struct reading_options reading;
    struct work_options options = {&reading, 5, 30 * SECOND, flag_given(call, "until-empty"), progress_warn};
    struct error error;
    int64_t ack_wait = 0;
    if (!flag_reading_options(call, &reading) || !flag_integer(call, "deliveries", 1, 100, &options.tries) ||
        !flag_duration(call, "delivery-pause", &options.retry_pause) ||
        !flag_duration_within(call, "ack-wait", "1s", "365d", &ack_wait))
        return EXIT_USAGE;

    reading.pipeline.child.specimens = !flag_given(call, "no-specimens");
    const char *urls = flag_text(call, "queue") ?: setting(&reading.arena, "EPICORE_QUEUE", NULL);
    if (!urls)
        return usage_error(call, "worker needs --queue URL");
    if (!queue_check_urls(urls, &error))
        return usage_error(call, "--queue: %s", error.message);
    GUARD(client_free) struct client *client = flag_client(call, NULL);
    if (!client)
        return EXIT_USAGE;

    stop_on_signals();
    GUARD(queue_close) struct queue *queue = queue_open(urls, &error);
    GUARD(consumer_free) struct consumer *consumer = queue ? consumer_start(queue, ack_wait, &error) : NULL;
    if (!consumer)
        return command_failed(&error);
    GUARD(work_free) struct work *work = work_new(&options, consumer, client);
    return report_on(call, work, options.until_empty);
}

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
            {"deliveries", "N", "how often a core is delivered before it is recorded as failed (default: 5)",
             .former_name = "tries"},
            {"delivery-pause", "DURATION",
             "the pause before a core that could not be fetched is delivered again; it doubles each time "
             "(default: 30s)",
             .former_name = "retry-pause"},
            {"ack-wait", "DURATION",
             "how long a dead worker's cores wait for another; sets it for the whole queue (at first: 30s)"},
            {"no-specimens", NULL, "send no specimens, which hold stack memory"},
            WORKER_FLAGS,
            {0}},
    .examples =
        "epicore worker --queue nats://nats:4222 --server https://epicore.example:8080 --symbols releases/\n"
        "epicore worker --queue nats://a,nats://b,nats://c --until-empty",
    .run = run,
};
