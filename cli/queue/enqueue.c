/* `ingest --queue`. */
#include "cli/queue/queue.h"

#include "base/stop.h"
#include "base/text.h"
#include "cli/output/progress.h"
#include "cli/output/summary.h"
#include "cli/output/terminal.h"
#include "ingest/queue/enqueue.h"

/* Any other flag is about reading or storing, which happen elsewhere: it must not be taken and ignored. */
static const char *const LISTING_FLAGS[] = {
    "queue", "watch",     "interval", "since",        "again",   "no-specimens", "host", "time",
    "cpu",   "cpu-model", "label",    "path-pattern", "retries", "timeout",      "json", NULL};

static bool check_usage(const struct invocation *call)
{
    struct error error;
    FOR_EACH (flag, &call->flags) {
        if (text_among(flag->name, LISTING_FLAGS))
            continue;
        /* Scripts give it to every command. */
        if (!strcmp(flag->name, "db"))
            complain("--db is not used with --queue: the crashes go to the workers' service");
        else
            return refuse(call,
                          "--%s does not go with --queue, which leaves the reading to 'epicore worker' "
                          "and the storing to 'epicore serve'",
                          flag->name);
    }
    FOR_EACH (source, &call->arguments)
        if (!strcmp(*source, "-"))
            return refuse(call, "a worker cannot read this standard input; use 'epicore upload'");
    return queue_check_urls(flag_text(call, "queue"), &error) || refuse(call, "--queue: %s", error.message);
}

static enum exit_status run_round(const struct invocation *call, struct enqueuer *enqueuer, bool quiet)
{
    struct ingest_tally tally = {0};
    struct error error;
    int64_t queued = 0;
    bool sound = enqueuer_round(enqueuer, &call->arguments, &tally, &queued, &error);
    progress_end_round();
    if (queued || tally.failures || (sound && !quiet))
        print_summary(call->json,
                      COUNTS({"queued", queued, NULL, "queued"}, {"too_old", tally.too_old, NULL, "too old"},
                             {"left", tally.left, NULL, "left for a later run"},
                             {"failed", tally.failures, NULL, "failed"}),
                      NULL, NULL);
    if (!sound)
        return command_failed(&error);
    return tally.failures || stop_requested() ? EXIT_FAILED : EXIT_DONE;
}

enum exit_status run_enqueue(const struct invocation *call, const struct selection *selection)
{
    struct error error;
    if (!check_usage(call))
        return EXIT_USAGE;
    stop_on_signals();
    GUARD(queue_close) struct queue *queue = queue_open(flag_text(call, "queue"), &error);
    if (!queue)
        return command_failed(&error);
    GUARD(enqueuer_free) struct enqueuer *enqueuer = enqueuer_new(selection, queue);
    enum exit_status status = run_round(call, enqueuer, false);
    while (selection->interval && stop_or_sleep(selection->interval)) {
        if (queue_is_closed(queue, &error))
            return command_failed(&error);
        run_round(call, enqueuer, true);
    }
    return selection->interval ? EXIT_DONE : status;
}
