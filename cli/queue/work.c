/* `worker`. */
#include "cli/queue/queue.h"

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

enum exit_status run_worker(const struct invocation *call)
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
